//! What `CountingAllocator` adds to an allocation, and to a span.

mod common;

use std::{
    alloc::{GlobalAlloc, Layout, System},
    hint::black_box,
};

use tracing_timetree::CountingAllocator;

#[global_allocator]
static COUNTING: CountingAllocator = CountingAllocator::new(System);

fn main() {
    match common::own_case().as_deref() {
        None => report(),
        Some("system") => println!("{}", allocation_nanos(&System)),
        Some("counting") => println!("{}", allocation_nanos(&COUNTING)),
        Some(front) => {
            common::install(front, "");
            let _root = tracing::info_span!("root").entered();
            println!("{}", common::best_nanos(2_000, common::empty_span));
        }
    }
}

fn report() {
    let cases = ["system", "counting", "registry", "layer"].map(String::from);
    let [system, counting, registry, layer] = common::best_of_rounds(&cases, 15)[..] else {
        unreachable!("one figure per case");
    };
    println!("allocating and freeing 64 bytes: {system:.1} ns, {counting:.1} ns when counted");
    println!(
        "a span on the layer: {layer:.0} ns, {:.2}× the Registry",
        layer / registry
    );
}

#[allow(
    unsafe_code,
    reason = "the only way to call two allocators in one program"
)]
fn allocation_nanos(allocator: &impl GlobalAlloc) -> f64 {
    let layout = Layout::new::<[u8; 64]>();
    common::best_nanos(20_000, || {
        // SAFETY: the layout is not empty, and the block goes back, if there is one, with the same.
        unsafe {
            let block = black_box(allocator.alloc(layout));
            assert!(!block.is_null());
            allocator.dealloc(block, layout);
        }
    })
}
