//! The command FIFO: a generated scene, with words of its stream replaced and more added before a second draw.
#![no_main]

use cellrig_rsx::{
    Options, method,
    testing::{Case, Channel},
};

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u16, u32)>, Vec<(u16, u32)>, Vec<u32>)| {
    let (seed, replaced, methods, words) = input;
    let mut channel = Channel::new(Options { jobs: 1, ..Options::default() }).unwrap();
    Case::generate(seed.into()).submit(&mut channel);
    let length = channel.words.len();
    replaced.into_iter().for_each(|(place, word)| channel.words[usize::from(place) % length] = word);
    methods.into_iter().for_each(|(method, word)| channel.set(u32::from(method) & !3, &[word]));
    channel.words.extend(words);
    channel.draw(5, method::DRAW_ARRAYS, 3);
    let _any_fault_is_fine = channel.run();
});
