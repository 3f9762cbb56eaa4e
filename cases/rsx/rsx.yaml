version: 1
defaults:
  resolution: 720x480
  expect: { exit: 0 }
cases:
  - name: cpu_frame
    title: ../build/rsx/cpu_frame.elf
    expect:
      frames: { 1: ../../golden/rsx/cpu_frame-1.png, 2: ../../golden/rsx/cpu_frame-2.png }
