# spu/NAME.spu goes through the C preprocessor and cellrig's assembler, and NAME.c carries the result.

CELLRIG ?= cargo run -q --release --locked -p cellrig --
SPU_OBJECTS := $(patsubst %.spu,build/%.o,$(wildcard spu/*.spu))

$(SPU_OBJECTS): build/%.o: build/%.spu.elf
$(SPU_OBJECTS): ROM_FLAGS += -DPROGRAM='"$(@:.o=.spu.elf)"'

build/spu/%.spu.elf: spu/%.spu spu/macros.inc
	@mkdir -p $(@D)
	$(CROSS)gcc -E -P -undef -x assembler-with-cpp $< -o $(@:.elf=.s)
	$(CELLRIG) assemble $(@:.elf=.s) --out $@
	rm $(@:.elf=.s)
