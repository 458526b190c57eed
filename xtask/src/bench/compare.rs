//! Has subjects take turns at one workload, and prints a row of a Markdown table for each.

use std::time::Duration;

use anyhow::Result;
use cfn_local::Bootstrap;

use super::cloud::Cloud;
use super::subject::Subject;
use super::workload::Workload;

const COLD_STARTS: usize = 21;
/// Subjects take turns in blocks, so that all of them meet the same load.
const BLOCKS: usize = 15;
const CALLS_PER_BLOCK: usize = 20;

/// What one subject took for one request.
#[derive(Default)]
struct Samples {
    cold: Vec<Duration>,
    warm: Vec<Duration>,
    /// Of all warm calls together.
    warm_cpu: Duration,
}

pub fn median_ms(times: &mut [Duration]) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

pub fn print_heading() {
    println!("| Request | Subject | Cold, ms | × floor | Warm, ms | × floor | Warm CPU, ms | Peak, MiB |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
}

/// The first of the `programs` is the floor.
pub async fn compare(
    label: &str,
    programs: &[(&'static str, Bootstrap)],
    workload: &Workload,
    cloud: &Cloud,
) -> Result<()> {
    let subjects: Vec<_> =
        programs.iter().map(|(name, bootstrap)| Subject::new(name, bootstrap.clone(), cloud)).collect();
    let mut all: Vec<Samples> = subjects.iter().map(|_| Samples::default()).collect();
    // The first turn only fills the page cache, and makes the log stream.
    for turn in 0..=COLD_STARTS {
        for (subject, samples) in subjects.iter().zip(&mut all) {
            subject.handler.restart().await;
            // The kernel is still clearing away the last process, which would slow this start down.
            tokio::time::sleep(Duration::from_millis(20)).await;
            let elapsed = subject.call(workload).await?;
            if turn > 0 {
                samples.cold.push(elapsed);
            }
        }
    }
    for _ in 0..BLOCKS {
        for (subject, samples) in subjects.iter().zip(&mut all) {
            let before = subject.cpu_time().await?;
            for _ in 0..CALLS_PER_BLOCK {
                samples.warm.push(subject.call(workload).await?);
            }
            samples.warm_cpu += subject.cpu_time().await?.saturating_sub(before);
        }
    }

    let floor_cold = median_ms(&mut all[0].cold);
    let floor_warm = median_ms(&mut all[0].warm);
    let size = workload.request.to_string().len() as f64 / 1e3;
    for (subject, samples) in subjects.iter().zip(&mut all) {
        let name = subject.name;
        let cold = median_ms(&mut samples.cold);
        let warm = median_ms(&mut samples.warm);
        let cpu = samples.warm_cpu.as_secs_f64() * 1e3 / samples.warm.len() as f64;
        let peak = subject.peak_mib().await?;
        println!(
            "| {label}, {size:.0} KB | {name} | {cold:.2} | {:.2} | {warm:.3} | {:.2} | {cpu:.3} | {peak:.1} |",
            cold / floor_cold,
            warm / floor_warm
        );
    }
    Ok(())
}
