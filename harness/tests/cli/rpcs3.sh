#!/bin/sh
# Stands in for headless RPCS3: it keeps a cache, and writes a log and a TTY in RPCS3's places and format.
# A test sets `version`, or defines `while_compiling` or `play` anew, in place of the line that says so.
home=$XDG_CACHE_HOME/rpcs3 version=v8-kusa seconds=10
log() {
    seconds=$((seconds + 1))
    echo "·$1 0:00:$seconds.000000 {PPU[0x1000000] Thread (main_thread) [0x00010198]} $2" >>"$home/RPCS3.log"
}
tty() { echo "$1" >>"$home/TTY.log"; }
while_compiling() { :; }
play() { tty hello; log W "sys_process: _sys_process_exit(status=0, arg2=0x0, arg3=0x0)"; }
freeze() { log F "$1"; exec sleep 600; }
# THE TEST'S PART

echo "$*" >arguments
cp "$XDG_CONFIG_HOME/rpcs3/config.yml" config.yml
ls "$XDG_CONFIG_HOME/rpcs3/dev_flash/" >firmware 2>/dev/null
printf '\357\273\277RPCS3 v0.0.42-0-0123abcd Alpha | master\n' >"$home/RPCS3.log"
log '!' "PPU: Reading OPD section at 0xb0000..."
module=$home/cache/ppu-abc-hello.elf/$version-def-00001t-znver4.obj
if [ ! -e "$module.gz" ]; then
    log W "PPU: LLVM: Compiling module $module"
    while_compiling
    mkdir -p "${module%/*}"
    echo code | gzip >"$module.gz"
    log S "PPU: LLVM: Compiled module ${module##*/}"
fi
log '!' "PPU: Loading 1 modules"
log '!' "PPU: Leaving ppu_initialize(const ppu_module&..)"
log '!' "SPU: SPU Runtime: Workers built 0 programs."
play
