# Each ROM checks its pixels against values that it works out itself, and its frame is then held against a golden.
version: 1
defaults:
  resolution: 720x480
  expect: { exit: 0 }
cases:
  - name: cpu_frame
    title: ../build/rsx/cpu_frame.elf
    expect:
      frames: { 1: ../../golden/rsx/cpu_frame-1.png, 2: ../../golden/rsx/cpu_frame-2.png }
  - name: fifo
    title: ../build/rsx/fifo.elf
    expect:
      frames: { 3: ../../golden/rsx/fifo.png }
  - name: vertices
    title: ../build/rsx/vertices.elf
    expect:
      frames: { 1: ../../golden/rsx/vertices.png }
  - name: raster
    title: ../build/rsx/raster.elf
    expect:
      frames: { 1: ../../golden/rsx/raster.png }
  - name: output
    title: ../build/rsx/output.elf
    expect:
      frames: { 1: ../../golden/rsx/output.png }
  - name: surfaces
    title: ../build/rsx/surfaces.elf
    expect:
      frames: { 1: ../../golden/rsx/surfaces.png }
  - name: textures
    title: ../build/rsx/textures.elf
    expect:
      frames: { 1: ../../golden/rsx/textures.png }
  - name: programs
    title: ../build/rsx/programs.elf
    expect:
      frames: { 1: ../../golden/rsx/programs.png }
