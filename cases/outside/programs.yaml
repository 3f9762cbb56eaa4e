# Programs without a reference: they must run without a fault, the same in every engine.
# Set RPCS3_SOURCE to a checkout of RPCS3/rpcs3 at 3aac7d7, TINY3D to one of wargio/tiny3D at b182f7e2, and NORSX and
# NORSX_NEXT to wargio/NoRSX at c2d0d7d1 and abb7ad44. A case whose variable is not set is skipped.
version: 1
defaults:
  tags: [outside]
  until: { frames: 10, time: 10s }
cases:
  - { name: gs_gcm_basic_triangle, title: "${RPCS3_SOURCE}/bin/test/gs_gcm_basic_triangle.elf" }
  - { name: gs_gcm_cube, title: "${RPCS3_SOURCE}/bin/test/gs_gcm_cube.elf" }
  - { name: gs_gcm_handle_system_cmd, title: "${RPCS3_SOURCE}/bin/test/gs_gcm_handle_system_cmd.elf" }
  - { name: gs_gcm_hello_world, title: "${RPCS3_SOURCE}/bin/test/gs_gcm_hello_world.elf" }
  - name: gs_gcm_tetris
    title: "${RPCS3_SOURCE}/bin/test/gs_gcm_tetris.elf"
    pad: { 35: right, 37: none, 39: down, 45: none }
    until: { frames: 50 }
  - { name: pad_test, title: "${RPCS3_SOURCE}/bin/test/pad_test.elf", until: { time: 0.2s } }
  - { name: ppu_thread, title: "${RPCS3_SOURCE}/bin/test/ppu_thread.elf" }
  - { name: dump_stack, title: "${RPCS3_SOURCE}/bin/test/dump_stack.elf" }
  - { name: sprites2D, title: "${TINY3D}/samples not ported/sprites2D/sprites2D.fake.self" }
  - { name: fireworks3D, title: "${TINY3D}/samples/fireworks3D/fireworks3D.fake.self" }
  - { name: NoRSX, title: "${NORSX}/NoRSX.fake.self" }
  - { name: NoRSX_Next, title: "${NORSX_NEXT}/build/NoRSX_Next.elf" }
