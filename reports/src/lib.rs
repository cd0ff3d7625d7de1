//! Results of zksim runs as text, JSON, HTML and JUnit.
