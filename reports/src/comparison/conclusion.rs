//! Which lock wins, and on what, in two sentences.

use super::{Measurement, Source, focus, rounded, setting_in_words};

/// Figures that are this close are a tie, as are those whose ranges over the seeds overlap.
const TIE: f64 = 1.05;

/// The least, the median and the greatest over the seeds, with less being better.
type Measure = fn(&Measurement) -> [f64; 3];

const MEDIAN_WAIT: Measure = |row| [row.wait_p50_low_ms, row.wait_p50_ms, row.wait_p50_high_ms];
const TAIL_WAIT: Measure = |row| [row.wait_p99_low_ms, row.wait_p99_ms, row.wait_p99_high_ms];
const TIME_A_GRANT: Measure =
    |row| [row.max_grants_high, row.max_grants_per_second, row.max_grants_low].map(f64::recip);
const REQUESTS: Measure = |row| [row.requests_per_acquire; 3];

/// The conclusion for the setting in [`focus`]. It is drawn from the real ensemble if every lock was measured there.
pub fn comparison_conclusion(rows: &[Measurement]) -> String {
    let setting = focus(rows);
    let of = |source| rows.iter().filter(|row| !row.failover && row.swept == setting && row.source == source).collect();
    let (simulated, real): (Vec<_>, Vec<_>) = (of(Source::Simulated), of(Source::Real));
    let (all, place) = if real.len() == simulated.len() { (real, " on the real ensemble") } else { (simulated, "") };
    if all.is_empty() {
        return String::new();
    }
    let setting = format!("With {}{place}", setting_in_words(&setting));
    let (overloaded, sound): (Vec<_>, Vec<_>) = all.iter().partition(|row| row.overloaded);
    let (fastest, _) = winners(&all, TIME_A_GRANT);
    let most = rounded(fastest[0].max_grants_per_second);
    let capacity = match all.len() {
        1 => format!("It can grant {most} a second"),
        count if fastest.len() == count => format!("Each can grant about {most} a second"),
        _ => format!("The most grants a second are those of {} ({most})", names(&fastest)),
    };
    if sound.is_empty() {
        return format!(
            "{setting}: every lock is overloaded, and waits grow for as long as the load lasts.\n{capacity}."
        );
    }
    let waits =
        [("median wait", MEDIAN_WAIT), ("p99 wait", TAIL_WAIT)].map(|(what, measure)| wait(&sound, what, measure));
    let mut others = vec![capacity];
    let (cheapest, dearer) = winners(&sound, REQUESTS);
    if !dearer.is_empty() {
        others.push(format!("{} the fewest requests", do_it(&cheapest, "sends", "send")));
    }
    let unfair: Vec<_> = sound.iter().copied().filter(|row| row.out_of_order_grants > 0).collect();
    if !unfair.is_empty() {
        others.push(format!("{} out of order", do_it(&unfair, "serves", "serve")));
    }
    if !overloaded.is_empty() {
        others.push(format!("{} overloaded", do_it(&overloaded, "is", "are")));
    }
    format!("{setting}: {}.\n{}.", waits.join(", and "), others.join("; "))
}

/// The best and those that tie with it, and the others. Each list has its best first.
fn winners<'a>(rows: &[&'a Measurement], measure: Measure) -> (Vec<&'a Measurement>, Vec<&'a Measurement>) {
    let mut rows = rows.to_vec();
    rows.sort_by(|a, b| measure(a)[1].total_cmp(&measure(b)[1]));
    let [_, best, worst_of_best] = measure(rows[0]);
    let tied = rows.iter().take_while(|row| measure(row)[1] <= best * TIE || measure(row)[0] <= worst_of_best).count();
    let others = rows.split_off(tied);
    (rows, others)
}

fn wait(rows: &[&Measurement], what: &str, measure: Measure) -> String {
    let (best, others) = winners(rows, measure);
    let time = |row| match measure(row)[1] {
        millis @ ..1e3 => format!("{} ms", rounded(millis)),
        millis => format!("{} s", rounded(millis / 1e3)),
    };
    match (&best[..], others.first()) {
        ([only], None) => format!("{} has a {what} of {}", only.lock, time(only)),
        (_, None) => format!("{} tie on {what} ({})", names(&best), time(best[0])),
        (_, Some(next)) => {
            format!(
                "{} on {what} ({} against {} for {})",
                do_it(&best, "wins", "win"),
                time(best[0]),
                time(next),
                next.lock
            )
        }
    }
}

fn do_it(rows: &[&Measurement], one: &str, several: &str) -> String {
    format!("{} {}", names(rows), if rows.len() == 1 { one } else { several })
}

fn names(rows: &[&Measurement]) -> String {
    let names: Vec<_> = rows.iter().map(|row| &*row.lock).collect();
    match names.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}
