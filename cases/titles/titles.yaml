# Whole title folders, with a PARAM.SFO, data and a PRX module.
version: 1
cases:
  - name: game
    title: ../build/titles/content
    expect:
      tty: { contains: ['kind 2, name "CRIG00001", in /dev_hdd0/game/CRIG00001', 27 of 27 checks passed] }
  - name: disc
    title: ../build/titles/disc
    expect:
      tty: { contains: ["/dev_bdvd/PS3_GAME/USRDIR/EBOOT.BIN: kind 1", 27 of 27 checks passed] }
  - name: files
    title: ../build/titles/files
    expect:
      tty: { contains: [59 of 59 checks passed] }
      files: { /app_home/new.txt: { contains: [012abc] } }
  - name: modules
    title: ../build/titles/modules
    boots: [cold, warm, interpreter, baseline, optimized]
    expect:
      tty: { contains: [the module starts at 20, 37 of 37 checks passed] }
