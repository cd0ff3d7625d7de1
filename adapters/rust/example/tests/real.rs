use jobs::JobLock;
use std::time::Duration;
use tokio::time::timeout;

#[tokio::test]
#[ignore = "needs ZOOKEEPER_HOSTS"]
async fn two_take_turns() {
    let hosts = std::env::var("ZOOKEEPER_HOSTS").unwrap();
    let connect = async || JobLock::connect(&hosts, Duration::from_secs(10), "/jobs").await.unwrap();
    let (first, second) = (connect().await, connect().await);
    let held = first.acquire().await.unwrap();
    assert!(timeout(Duration::from_secs(1), second.acquire()).await.is_err());
    drop(held);
    timeout(Duration::from_secs(30), second.acquire()).await.unwrap().unwrap();
}
