# Builds the benchmark's programs into ../../target/workloads: NAME.ps3.elf and NAME.native from one source.
# The titles are the database workload linked with large libraries that it never calls, as at a game's boot.

OUT := ../../target/workloads
CROSS := powerpc64-linux-gnu-
FLAGS := -O2 -w -fno-pie -fno-stack-protector -U_FORTIFY_SOURCE -DNDEBUG -fsigned-char -ffp-contract=off \
	-fno-math-errno -fno-asynchronous-unwind-tables -Iruntime
PROGRAMS := $(basename $(notdir $(wildcard programs/*.c)))
LINK := $(CROSS)ld -z noexecstack --no-warn-mismatch

ZLIB := $(OUT)/sources/libz-sys/src/zlib
ZLIB_PARTS := adler32 crc32 deflate inffast inflate inftrees trees zutil
SQLITE := $(OUT)/sources/libsqlite3-sys/sqlite3
FLAGS += -I$(ZLIB) -DZ_SOLO -DNO_GZIP -I$(SQLITE) -DSQLITE_OS_OTHER=1 -DSQLITE_THREADSAFE=0 -DSQLITE_TEMP_STORE=3 \
	-DSQLITE_OMIT_LOCALTIME -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_OMIT_WAL -DSQLITE_BYTEORDER=0
zlib_PARTS := zlib $(ZLIB_PARTS)
sqlite_PARTS := sqlite sqlite3
title-12m_PARTS := $(sqlite_PARTS) ballast-a
title-35m_PARTS := $(sqlite_PARTS) ballast-b ballast-c ballast-d
# Debian has too little distinct PowerPC code for 35 MB, so libraries repeat.
a_LIBRARIES := go c m
b_LIBRARIES := go c m stdc++ gfortran
c_LIBRARIES := go c m
d_LIBRARIES := go

.SECONDARY:
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all

all: $(patsubst %,$(OUT)/%.ps3.elf,$(PROGRAMS) title-12m title-35m) $(PROGRAMS:%=$(OUT)/%.native)

$(OUT)/sources: sources/Cargo.toml
	mkdir -p $(OUT)/cell $(OUT)/native
	cp $< $(OUT)/Cargo.toml
	cargo vendor --quiet --respect-source-config --manifest-path $(OUT)/Cargo.toml $@ >/dev/null
	touch $@

# Where a part's source is. Cargo fetches the outside ones.
source = $(or $(wildcard programs/$1.c runtime/$1.c),$(if $(filter sqlite3,$1),$(SQLITE),$(ZLIB))/$1.c)
own = $(wildcard programs/$1.c runtime/$1.c runtime/*.h) $(OUT)/sources
flags = $(FLAGS) $(if $(wildcard runtime/$1.c),-ffreestanding -fno-tree-loop-distribute-patterns)
objects = $(patsubst %,$(OUT)/$1/%.o,$2 support libc $(or $($3_PARTS),$3))

$(OUT)/cell/%.o: $$(call own,$$*)
	$(CROSS)gcc -mcpu=cell -maltivec -mabi=altivec $(call flags,$*) -c $(call source,$*) -o $@

$(OUT)/native/%.o: $$(call own,$$*)
	gcc -march=x86-64-v3 $(call flags,$*) -c $(call source,$*) -o $@

# Whole libraries as one object whose symbols clash with nothing.
$(OUT)/cell/ballast-%.o: $(OUT)/sources
	$(LINK) -r -S --no-warnings --force-group-allocation -z muldefs --whole-archive -o $@ \
		$(foreach name,$($*_LIBRARIES),$(shell $(CROSS)gcc -print-file-name=lib$(name).a))
	$(CROSS)objcopy --prefix-symbols=$*_ '-R.note.*' '-R.gnu.warning*' $@
	$(CROSS)objcopy --redefine-sym=$*_.TOC.=.TOC. --weaken $@

$(OUT)/%.ps3.elf: $$(call objects,cell,ps3,$$*) runtime/ps3.ld $(OUT)/to_ps3
	$(LINK) -static -T runtime/ps3.ld $(filter %.o,$^) $(shell $(CROSS)gcc -print-libgcc-file-name) \
		$(if $(filter title-%,$*),-s) -o $@
	$(OUT)/to_ps3 $@

$(OUT)/%.native: $$(call objects,native,linux,$$*)
	gcc -static -nostdlib $^ -lgcc -o $@

$(OUT)/to_ps3: to_ps3.c $(OUT)/sources
	gcc -O2 -Wall $< -o $@
