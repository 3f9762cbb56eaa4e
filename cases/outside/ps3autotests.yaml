# RPCS3/ps3autotests at b5cff06: programs with the output that a console gave.
# Set PS3AUTOTESTS to a checkout. Without it these cases are skipped.
version: 1
defaults:
  tags: [outside]
x-console: &console
  tolerance: { levels: 2, pixels: 1% }
cases:
  - name: basic
    title: ${PS3AUTOTESTS}/tests/cpu/basic/basic.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/basic/basic.expected
  - name: ppu_branch
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_branch/ppu_branch.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_branch/ppu_branch.expected
  - name: ppu_float_arithmetic
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_float_arithmetic/ppu_float_arithmetic.ppu.elf
    expect:
      output:
        file: ${PS3AUTOTESTS}/tests/cpu/ppu_float_arithmetic/ppu_float_arithmetic.expected
        # The program prints four bytes of stale stack after a single-precision value.
        masks:
          - '^f[a-z]+s\.? *\(.*\) -> [0-9A-F]{8}([0-9A-F]{8}) '
  - name: ppu_float_compare
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_float_compare/ppu_float_compare.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_float_compare/ppu_float_compare.expected
  - name: ppu_float_conversion
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_float_conversion/ppu_float_conversion.ppu.elf
    expect:
      output:
        file: ${PS3AUTOTESTS}/tests/cpu/ppu_float_conversion/ppu_float_conversion.expected
        # The program prints four bytes of stale stack after a single-precision value.
        masks:
          - pattern: '-> [0-9A-F]{8}([0-9A-F]{8}) '
            lines: 41-80, 121-160, 201-240, 281-320, 361-400, 441-480
  - name: ppu_float_load
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_float_load/ppu_float_load.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_float_load/ppu_float_load.expected
  - name: ppu_float_store
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_float_store/ppu_float_store.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_float_store/ppu_float_store.expected
  - name: ppu_fpu
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_fpu/ppu_fpu.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_fpu/ppu_fpu.expected
  - name: ppu_gpr
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_gpr/ppu_gpr.ppu.elf
    expect:
      output:
        file: ${PS3AUTOTESTS}/tests/cpu/ppu_gpr/ppu_gpr.expected
        # The first line shows CR as the firmware left it when it started the process.
        masks:
          - { pattern: ' : 0{8}([0-9a-f]{8})\]', lines: 1 }
  - name: ppu_integer_arithmetic
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_arithmetic/ppu_integer_arithmetic.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_arithmetic/ppu_integer_arithmetic.expected
  - name: ppu_integer_compare
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_compare/ppu_integer_compare.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_compare/ppu_integer_compare.expected
  - name: ppu_integer_logical
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_logical/ppu_integer_logical.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_logical/ppu_integer_logical.expected
  - name: ppu_integer_rotate
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_rotate/ppu_integer_rotate.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_rotate/ppu_integer_rotate.expected
  - name: ppu_integer_shift
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_shift/ppu_integer_shift.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_integer_shift/ppu_integer_shift.expected
  - name: ppu_vector_integer_arithmetic
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_vector_integer_arithmetic/ppu_vector_integer_arithmetic.ppu.self
    expect:
      output: ${PS3AUTOTESTS}/tests/cpu/ppu_vector_integer_arithmetic/ppu_vector_integer_arithmetic.expected
  - name: sys_event_flag
    title: ${PS3AUTOTESTS}/tests/lv2/sys_event_flag/sys_event_flag.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/lv2/sys_event_flag/sys_event_flag.expected
  - name: sys_process
    title: ${PS3AUTOTESTS}/tests/lv2/sys_process/sys_process.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/lv2/sys_process/sys_process.expected
  - name: sys_semaphore
    title: ${PS3AUTOTESTS}/tests/lv2/sys_semaphore/sys_semaphore.ppu.elf
    expect:
      output: ${PS3AUTOTESTS}/tests/lv2/sys_semaphore/sys_semaphore.expected
  - name: methods_pfifo_puller
    title: ${PS3AUTOTESTS}/tests/rsx/methods_pfifo_puller/methods_pfifo_puller.ppu.self
    expect:
      output: ${PS3AUTOTESTS}/tests/rsx/methods_pfifo_puller/methods_pfifo_puller.expected
  - name: methods_sce_driver
    title: ${PS3AUTOTESTS}/tests/rsx/methods_sce_driver/methods_sce_driver.ppu.self
    expect:
      output: ${PS3AUTOTESTS}/tests/rsx/methods_sce_driver/methods_sce_driver.expected
  - name: primitives
    title: ${PS3AUTOTESTS}/tests/rsx/primitives/primitives.ppu.elf
    resolution: 720x480
    expect:
      frames:
        3:
          <<: *console
          file: ${PS3AUTOTESTS}/tests/rsx/primitives/primitives.expected.png
  - name: rsx_fp_static_test1
    title: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test1.ppu.elf
    resolution: 720x480
    expect:
      frames:
        1:
          <<: *console
          file: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test1.expected.png
  - name: rsx_fp_static_test2
    title: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test2.ppu.elf
    resolution: 720x480
    expect:
      frames:
        1:
          <<: *console
          file: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test2.expected.png
  - name: rsx_fp_static_test3
    title: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test3.ppu.elf
    resolution: 720x480
    expect:
      frames:
        1:
          <<: *console
          file: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test3.expected.png
  - name: rsx_fp_static_test4
    title: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test4.ppu.elf
    resolution: 720x480
    known_failure: its grain of 4 levels is a hash of the last bits of the hardware's sine, so 91% of pixels are within 2 levels
    expect:
      frames:
        1:
          <<: *console
          file: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test4.expected.png
  - name: rsx_fp_static_test5
    title: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test5.ppu.elf
    resolution: 720x480
    expect:
      frames:
        1:
          <<: *console
          file: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_static/rsx_fp_static_test5.expected.png
  # Run the folder's Texture_Generate.py first.
  - name: texture_formats
    title: ${PS3AUTOTESTS}/tests/rsx/texture_formats/texture_formats.ppu.elf
    resolution: 720x480
    expect:
      frames:
        3:
          <<: *console
          file: ${PS3AUTOTESTS}/tests/rsx/texture_formats/texture_formats.expected.png

  # These have no usable reference. They must run to their end, the same in every engine.
  - name: rsx_fp_dynamic_test1
    title: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_dynamic/rsx_fp_dynamic_test1.ppu.elf
    resolution: 720x480
    until: { frames: 1 }
  - name: rsx_fp_dynamic_test2
    title: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_dynamic/rsx_fp_dynamic_test2.ppu.elf
    resolution: 720x480
    until: { frames: 1 }
  - name: rsx_fp_dynamic_test3
    title: ${PS3AUTOTESTS}/tests/rsx/rsx_fp_dynamic/rsx_fp_dynamic_test3.ppu.elf
    resolution: 720x480
    until: { frames: 1 }
  - name: ppu_vpu
    title: ${PS3AUTOTESTS}/tests/cpu/ppu_vpu/ppu_vpu.ppu.elf
  - name: spu_alu
    title: ${PS3AUTOTESTS}/tests/cpu/spu_alu/spu_alu.ppu.elf
  - name: spu_fpu
    title: ${PS3AUTOTESTS}/tests/cpu/spu_fpu/spu_fpu.ppu.elf
  - name: spu_generic
    title: ${PS3AUTOTESTS}/tests/cpu/spu_generic/spu_test.ppu.elf
