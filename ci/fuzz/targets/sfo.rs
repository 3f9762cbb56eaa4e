//! A PARAM.SFO. What parses must be written and read back the same.
#![no_main]

use cellrig_loader::Sfo;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(sfo) = Sfo::parse(bytes) {
        assert_eq!(Sfo::parse(&sfo.to_bytes()).unwrap(), sfo);
    }
});
