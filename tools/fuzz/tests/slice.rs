//! The fuzzer's first seeds.

use uw8_fuzz::Tally;

fn check_all(seeds: std::ops::Range<u64>) -> Tally {
    let mut tally = Tally::default();
    seeds.for_each(|seed| tally.add(uw8_fuzz::check(seed).unwrap_or_else(|error| panic!("{error:#}"))));
    tally
}

#[test]
fn every_move_and_the_whole_pipeline_keep_what_random_modules_do() {
    let other_half = std::thread::spawn(|| check_all(120..240));
    let mut tally = check_all(0..120);
    tally.add(other_half.join().unwrap());
    let untried: Vec<_> = uw8_shrink::move_names().filter(|name| !tally.moves.contains_key(name)).collect();
    assert!(untried.is_empty(), "never made: {untried:?}");
    assert!(tally.carts >= 30, "only {} modules could be packed", tally.carts);
}
