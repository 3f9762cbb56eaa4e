//! What must hold for any input, tried on generated ones.

use crate::sandbox::Sandbox;
use cellrig::{
    bisect::{self, Side, builds::Folder},
    suite, text,
};
use proptest::{prelude::*, test_runner::RngSeed};

const SUITE: &str = "\
x-usual: &usual { title: a.elf, tags: [a, b], pad: { 1: cross } }
defaults: { limits: { time: 1s, instructions: 1e6 } }
cases:
  - <<: *usual
    name: a
    expect:
      tty: { file: t, masks: [{ pattern: '(a+)', lines: 1-2 }] }
      frames: { 1: { file: a.png, tolerance: { pixels: 1% } } }
";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_suite_is_read_or_refused_by_name(edits in prop::collection::vec((0..SUITE.len(), "[ -~\n]{0,2}"), 1..4)) {
        let (user, mut yaml) = (Sandbox::new(), SUITE.to_owned());
        for (at, replacement) in edits {
            let at = at % yaml.len();
            yaml.replace_range(at..=at, &replacement);
        }
        user.write("suite.yaml", yaml);
        match suite::load(&[user.path("suite.yaml")]) {
            Ok(cases) => prop_assert!(!cases.is_empty()),
            Err(error) => prop_assert!(error.to_string().contains("suite.yaml"), "{error}"),
        }
    }

    #[test]
    fn a_command_splits_into_its_words_again(words in prop::collection::vec("(--[a-z]+=)?[ -~\né]{0,6}", 1..5)) {
        prop_assert_eq!(shlex::split(&text::shell_command(&words)), Some(words));
    }

    #[test]
    fn a_search_gives_the_narrowest_range_that_holds_the_change(
        (broken, first_bad) in (2..24_usize).prop_flat_map(|n| (prop::collection::vec(prop::bool::weighted(0.3), n), 1..n))
    ) {
        let user = Sandbox::new();
        (0..broken.len()).for_each(|n| user.write(&format!("builds/{n}"), "#!"));
        let is_broken = |n: usize| broken[n] && n > 0 && n + 1 < broken.len();
        let side = |name: &str, _| Ok(match name.parse()? {
            n if is_broken(n) => Side::Neither,
            n if n < first_bad => Side::Old,
            _ => Side::New,
        });
        let answer = bisect::search(&Folder::open(&user.path("builds"), None, None).unwrap(), side).unwrap();
        let last_good = (0..first_bad).rfind(|&n| !is_broken(n)).unwrap();
        let surely_bad = (first_bad..).find(|&n| !is_broken(n)).unwrap();
        prop_assert_eq!(answer.last_old, last_good.to_string());
        prop_assert_eq!(answer.first_new, Vec::from_iter((last_good + 1..=surely_bad).map(|n| n.to_string())));
    }
}
