# Builds the test ROMs: AREA/NAME.c, with AREA/NAME.S if there is one, becomes build/AREA/NAME.elf.
# An area adds other rules in AREA/rules.mk, and their products to ROMS.

CROSS := powerpc64-linux-gnu-
ROM_FLAGS := -mcpu=cell -maltivec -mabi=altivec -std=gnu11 -O2 -Wall -Werror -ffreestanding -fno-pie \
	-fno-stack-protector -fno-asynchronous-unwind-tables -fno-math-errno -ffp-contract=off -fsigned-char \
	-fno-tree-loop-distribute-patterns -Iruntime -MMD -MP
LINK := $(CROSS)ld -static -z noexecstack --no-warn-mismatch
RUNTIME := build/runtime/start.s.o build/runtime/rom.o build/runtime/libc.o
ROMS := $(patsubst %.c,build/%.elf,$(filter-out runtime/% workloads/%,$(wildcard */*.c)))

.DEFAULT_GOAL := all
.SECONDARY:
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all clean

include $(wildcard */rules.mk)
-include $(wildcard build/*/*.d)

all: $(ROMS)

clean:
	rm -rf build

build/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CROSS)gcc $(ROM_FLAGS) -c $< -o $@

build/%.s.o: %.S Makefile
	@mkdir -p $(@D)
	$(CROSS)gcc $(ROM_FLAGS) -Wa,-I$(<D) -c $< -o $@

# Byte 7 of an ELF is its OS ABI, and LV2's is 0x66.
build/%.elf: build/%.o $$(patsubst $$*.S,build/$$*.s.o,$$(wildcard $$*.S)) $(RUNTIME) runtime/rom.ld runtime/imports
	runtime/imports $(filter %.o,$^) | $(CROSS)as -a64 -mcell -o build/$*.imports.o
	$(LINK) -T runtime/rom.ld $(filter %.o,$^) build/$*.imports.o $$($(CROSS)gcc -print-libgcc-file-name) -o $@
	printf '\146' | dd of=$@ bs=1 seek=7 conv=notrunc status=none

# A file that assembly lays out byte by byte, such as a PRX module or a PARAM.SFO.
build/%.bin: build/%.s.o runtime/imports
	runtime/imports $< | $(CROSS)as -a64 -mcell -o build/$*.imports.o
	$(LINK) -Ttext=0 -e 0 $< build/$*.imports.o -o build/$*.linked
	$(CROSS)objcopy -O binary -j .text build/$*.linked $@
