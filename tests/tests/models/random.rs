//! Whatever the schema, its code compiles and loses nothing.

macro_rules! each {
    ($($module:ident $name:literal,)*) => {$(
        #[test]
        fn $module() {
            let file = concat!(env!("OUT_DIR"), "/", $name, ".json");
            assert!(crate::round_trip_instances::<$module::ResourceModel>(file) > 0);
        }
    )*};
}

include!(concat!(env!("OUT_DIR"), "/random.rs"));
