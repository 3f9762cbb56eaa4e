# Title folders: NAME.c becomes the executable of the installed game build/titles/NAME, and content.c that of a disc too.

GAMES := $(addprefix build/titles/,content files modules)
DISC := build/titles/disc/PS3_GAME
ROMS += $(addsuffix /USRDIR/EBOOT.BIN,$(GAMES) $(DISC))

define title_folder
	mkdir -p $(@D)/data
	cp build/titles/sfo.bin $(@D)/../PARAM.SFO
	cp build/titles/plugin.bin $(@D)/plugin.sprx
	printf 'from the title' > $(@D)/data/original.txt
	cp $< $@
endef

build/titles/%/USRDIR/EBOOT.BIN: build/titles/%.elf build/titles/sfo.bin build/titles/plugin.bin
	$(title_folder)

$(DISC)/USRDIR/EBOOT.BIN: build/titles/content.elf build/titles/sfo.bin build/titles/plugin.bin
	$(title_folder)
