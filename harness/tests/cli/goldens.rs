//! Frames against their goldens, and `cellrig accept`.

use crate::{
    checkout,
    sandbox::{Sandbox, account, assert_contains},
};
use cellrig::{check::frame, verdict::Verdict};
use image::{DynamicImage, Rgb, RgbImage};

const RUN: &str = "suite.yaml --emulator build";

fn gradient() -> RgbImage {
    RgbImage::from_fn(64, 48, |x, y| Rgb([4 * x as u8, 5 * y as u8, 128]))
}

/// A build that shows `shown.png` at its first flip, and a case that expects `rules` of that.
fn drawing(rules: &str) -> Sandbox {
    let user = Sandbox::new();
    gradient().save(user.path("shown.png")).unwrap();
    std::fs::create_dir(user.path("golden")).unwrap();
    user.stand_in("build", r#"real; if [ "$frames" ]; then mkdir -p "$frames"; cp shown.png "$frames/1.png"; fi"#);
    user.suite(&[&format!(
        "name: a, title: hello.elf, expect: {{ frames: {{ 1: {{ file: golden/a.png{rules} }} }} }}"
    )]);
    user
}

/// Saves the gradient as the golden, with the blue of some pixels raised.
fn save_golden(user: &Sandbox, changes: &[(u32, u32, u8)]) {
    let mut golden = gradient();
    changes.iter().for_each(|&(x, y, levels)| golden[(x, y)].0[2] += levels);
    golden.save(user.path("golden/a.png")).unwrap();
}

#[test]
fn one_changed_pixel_of_a_bundled_golden_fails() {
    checkout::build_roms();
    let cases = cellrig::suite::load(&[checkout::root().join("cases/rsx")]).unwrap();
    let spec = cases.into_iter().map(|case| case.spec).find(|spec| spec.name == "cpu_frame").unwrap();
    let (flip, golden) = spec.expect.frames.first_key_value().unwrap();
    let (user, mut picture) = (Sandbox::new(), frame::load(&golden.file).unwrap());
    let title = std::path::absolute(&spec.title).unwrap();
    let mode = spec.resolution.map(|mode| mode.0).unwrap_or_default();
    user.suite(&[&format!("name: a, title: {title:?}, resolution: {mode}, expect: {{ frames: {{ {flip}: a.png }} }}")]);
    frame::save(&picture, &user.path("a.png")).unwrap();
    user.judged("suite.yaml --boots cold", Verdict::Pass);
    picture[(30, 20)].0[1] ^= 1;
    frame::save(&picture, &user.path("a.png")).unwrap();
    let case = user.judged("suite.yaml --boots cold", Verdict::WrongFrame);
    assert_contains(&account(&case), "in 1 region: 1x1 at (30, 20)");
}

#[test]
fn a_failure_attaches_one_picture_with_its_regions_boxed() {
    let user = drawing("");
    save_golden(&user, &[(10, 10, 9), (12, 11, 9), (50, 40, 90)]);
    let case = user.judged(RUN, Verdict::WrongFrame);
    assert_contains(&account(&case), "3 pixels (0.098%) by up to 90 levels, in 2 regions: 3x2 at (10, 10), 1x1 at");
    let xml = user.read("reports/latest/junit.xml");
    let attached = xml.split_once("[[ATTACHMENT|").unwrap().1.split_once("]]").unwrap().0;
    let composite = frame::load(&user.path(attached)).unwrap();
    assert_eq!(composite.dimensions(), (3 * 64 + 16, 48));
    for left in [0, 72, 144] {
        assert_eq!(composite[(left + 47, 37)], Rgb([0, 255, 255]), "a box's corner");
    }
    assert_eq!([0, 72, 144].map(|left| composite[(left + 50, 40)].0), [[200, 200, 218], [200, 200, 128], [255, 90, 0]]);
}

#[test]
fn many_wrong_frames_need_no_more_memory_than_one() {
    let user = drawing("");
    for (name, level) in [("shown.png", 1), ("golden/a.png", 2)] {
        frame::save(&RgbImage::from_pixel(1280, 720, Rgb([level; 3])), &user.path(name)).unwrap();
    }
    user.stand_in("build", r#"real; mkdir -p "$frames"; for n in $(seq 20); do cp shown.png "$frames/$n.png"; done"#);
    let frames: String = (1..=20).map(|flip| format!("{flip}: golden/a.png, ")).collect();
    user.suite(&[&format!("name: a, title: hello.elf, boots: interpreter, expect: {{ frames: {{ {frames} }} }}")]);
    // Each boot's pictures are 160 MiB in all. The limit is the harness's alone.
    user.script("unlimited", "#!/bin/sh\nulimit -S -d unlimited; exec ./build \"$@\"\n");
    user.shell("ulimit -S -d 131072; cellrig run suite.yaml --emulator unlimited --jobs 1").exits(1);
    assert_eq!(user.results().cases[0].frames.len(), 20);
}

#[test]
fn a_tolerance_and_ignored_regions_allow_what_they_say() {
    let user = drawing(", tolerance: { levels: 2, pixels: 0.05% }, ignore: [{ x: 0, y: 0, width: 4, height: 4 }]");
    for (changes, verdict) in [
        (&[(9, 9, 2), (10, 9, 2), (11, 9, 3), (3, 3, 99)][..], Verdict::Pass),
        (&[(10, 9, 3), (11, 9, 3)], Verdict::WrongFrame),
        (&[(4, 3, 99), (11, 9, 3)], Verdict::WrongFrame),
    ] {
        save_golden(&user, changes);
        user.judged(&format!("{RUN} --boots interpreter"), verdict);
    }
    user.cellrig("accept").exits(1).says("it has a tolerance");

    let user = drawing(", ignore: [{ x: 0, y: 0, width: 99, height: 99 }]");
    save_golden(&user, &[(1, 1, 1)]);
    assert_contains(&account(&user.judged(RUN, Verdict::BadInput)), "nothing is checked");
}

#[test]
fn a_golden_counts_by_its_pixels_however_it_was_saved() {
    let (user, picture) = (drawing(""), DynamicImage::from(gradient()));
    for saved in [picture.to_rgba8().into(), picture.to_rgb16().into(), DynamicImage::from(picture.to_rgba16())] {
        saved.save(user.path("golden/a.png")).unwrap();
        user.judged(&format!("{RUN} --boots interpreter"), Verdict::Pass);
    }
    picture.crop_imm(0, 0, 48, 48).save(user.path("golden/a.png")).unwrap();
    assert_contains(&account(&user.judged(RUN, Verdict::WrongFrame)), "it is 64x48, expected 48x48");
    RgbImage::new(8193, 1).save(user.path("golden/a.png")).unwrap();
    assert_contains(&account(&user.judged(RUN, Verdict::BadInput)), "at most 8192 pixels a side");
}

#[test]
fn a_missing_golden_fails_until_it_is_accepted() {
    let user = drawing("");
    gradient().save(user.path("golden/forgotten.png")).unwrap();
    assert_contains(&account(&user.judged(RUN, Verdict::WrongFrame)), "golden/a.png does not exist");
    user.cellrig("accept --dry-run").exits(0).says("golden/a.png: new, 64x48");
    assert!(!user.path("golden/a.png").exists());
    user.cellrig("accept").exits(0).says("1 reference changed");
    user.judged(RUN, Verdict::Pass);
    let ran = user.cellrig("accept").exits(0).says("orphan: no case expects golden/forgotten.png");
    assert_eq!(ran.stdout.matches("orphan").count(), 1);
}

#[test]
fn a_frame_that_was_never_shown_fails() {
    let user = drawing("");
    save_golden(&user, &[]);
    assert_contains(&account(&user.judged("suite.yaml", Verdict::WrongFrame)), "frame 1 was never shown");
}

#[test]
fn a_frame_that_differs_between_boots_is_refused() {
    let user = drawing("");
    RgbImage::new(64, 48).save(user.path("next.png")).unwrap();
    user.stand_in("build", r#"real; mkdir -p "$frames"; cp shown.png "$frames/1.png"; cp next.png shown.png"#);
    user.judged(&format!("{RUN} --boots interpreter"), Verdict::WrongFrame);
    user.cellrig("accept").exits(1).says("refused: two boots of suite/a differ");
    assert!(!user.path("golden/a.png").exists());
}

#[test]
fn texts_are_accepted_but_not_into_an_outside_checkout() {
    let user = Sandbox::new();
    user.write("corpus/t", "console\n");
    user.shell("echo old >linked; ln -s linked own").exits(0);
    let cases =
        ["name: a, title: hello.elf, expect: { tty: own }", "name: b, title: hello.elf, expect: { tty: '${C}/t' }"];
    user.suite(&cases);
    let ran = user.shell("export C=corpus; cellrig run suite.yaml >/dev/null || cellrig accept");
    ran.exits(1).says("-old").says("+hello").says("it belongs to an outside checkout");
    assert_eq!([user.read("linked"), user.read("corpus/t")], ["hello\n", "console\n"]);
}
