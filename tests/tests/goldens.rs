//! The goldens are what the generator writes today. The `models` tests compile and run them.

use std::fs;
use std::path::Path;

#[test]
fn each_fixture_generates_its_golden() {
    let fixtures: Vec<_> = fs::read_dir("fixtures")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect();
    for fixture in &fixtures {
        let golden = Path::new("goldens").join(fixture.with_extension("rs").file_name().unwrap());
        let generated = cfn_codegen::generate(fixture).unwrap();
        if std::env::var_os("OVERWRITE").is_some() {
            fs::write(&golden, &generated).unwrap();
        }
        assert!(
            fs::read_to_string(&golden).unwrap() == generated,
            "{} is stale: run with OVERWRITE=1",
            golden.display()
        );
    }
    assert_eq!(fixtures.len(), fs::read_dir("goldens").unwrap().count());
}
