use clap::Parser;
use taskbag_storage::testing::Azurite;
use taskbag_storage::{Settings, Store};
use taskbag_storage_bench::{Args, Report, run_with};

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: Args,
}

fn small(more: &[&str]) -> Result<Args, clap::Error> {
    let words = ["bench", "--operations=2", "--blob-mib=2", "--think-ms=1"];
    Command::try_parse_from(words.iter().chain(more)).map(|command| command.args)
}

/// Runs the benchmark, and checks that it leaves the store as it found it.
async fn measure(location: &str, settings: &Settings, args: &Args) -> Report {
    let Store { queues, blobs, table, .. } = Store::open_with(location, settings).await.unwrap();
    blobs.put("bench-mine", "kept".into()).await.unwrap();
    let report = run_with(location, settings, args).await.unwrap();
    assert!(queues.list("").await.unwrap().is_empty() && table.partitions().await.unwrap().is_empty());
    assert_eq!(blobs.list("").await.unwrap().len(), 1);
    for measurement in &report.measurements {
        let each = if measurement.operation.ends_with("whole") { 1 } else { 2 };
        assert_eq!(measurement.calls, each * measurement.workers, "{measurement:?}");
        assert_eq!(measurement.megabytes_per_second > 0.0, measurement.operation != "delete", "{measurement:?}");
    }
    report
}

#[tokio::test]
async fn a_local_store_is_measured_and_charted() {
    let directory = tempfile::tempdir().unwrap();
    let [store, chart] = ["store", "chart.svg"].map(|name| directory.path().join(name).display().to_string());
    let report = measure(&store, &Settings::default(), &small(&["--workers=1,3", "--chart", &chart]).unwrap()).await;
    // Five blob phases, and four operations at five sizes for two kinds of queue and the table.
    assert_eq!(report.measurements.len(), 2 * (5 + 3 * 4 * 5));
    assert_eq!(report.to_string().lines().count(), 1 + report.measurements.len());
    let json = serde_json::to_value(&report).unwrap();
    assert!(json["measurements"][0]["latency_ms"]["p99"].as_f64().unwrap() > 0.0);
    let svg = std::fs::read_to_string(chart).unwrap();
    assert!(svg.contains("shared queue: peek") && svg.contains("48 KiB") && svg.trim_end().ends_with("</svg>"));
}

#[tokio::test]
async fn azure_has_page_blobs_too() {
    let azurite = Azurite::start();
    let report = measure(&Azurite::new_location(), &azurite.settings(), &small(&["--workers=2"]).unwrap()).await;
    assert_eq!(report.measurements.iter().filter(|measurement| measurement.workload == "page blob").count(), 4);
}

#[tokio::test]
async fn wrong_arguments_are_refused_before_any_work() {
    assert!(small(&["--workers=1,0"]).is_err());
    let directory = tempfile::tempdir().unwrap();
    let [store, chart] = ["store", "no/chart.svg"].map(|name| directory.path().join(name).display().to_string());
    let error = run_with(&store, &Settings::default(), &small(&["--chart", &chart]).unwrap()).await.unwrap_err();
    assert!(error.to_string().contains(&chart) && !directory.path().join("store").exists());
}
