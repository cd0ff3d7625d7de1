//! Measures runs a second and growth. `cargo bench --bench speed [-- rates|growth|memory]`

mod growth;
mod rates;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    if let [child, job, size] = &words[..]
        && child == growth::CHILD
    {
        return growth::run_as_child(job, size.parse().expect("the parent gives a number"));
    }
    let sections: [(&str, fn()); 3] =
        [("rates", rates::print), ("growth", growth::print_growth), ("memory", growth::print_memory)];
    for (_, print) in sections.iter().filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name)) {
        print();
    }
}
