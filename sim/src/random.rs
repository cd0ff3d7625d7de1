//! Seeded randomness, in separate streams so that a change to one part of a run disturbs little else.

use rand::SeedableRng;

/// The generator behind every seeded choice.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// What a stream of random numbers is for.
#[derive(Clone, Copy, Debug)]
pub enum Stream {
    /// Latencies, session ids and the order of children.
    Network,
    /// Which ready task runs next.
    Tasks,
    /// The configuration and the fault plan.
    Faults,
    /// One client's choice of servers and its waits between tries.
    Connection(u32),
    /// What one client's own code draws.
    Workload(u32),
}

impl Stream {
    /// This stream of the run with `seed`.
    pub fn of(self, seed: u64) -> Rng {
        let stream = match self {
            Self::Network => 0,
            Self::Tasks => 1,
            Self::Faults => 2,
            Self::Connection(client) => 3 + 2 * u64::from(client),
            Self::Workload(client) => 4 + 2 * u64::from(client),
        };
        // An odd multiplier unrelated to SplitMix's own increment keeps the streams of near seeds apart.
        Rng::seed_from_u64(seed ^ stream.wrapping_mul(0xd134_2543_de82_ef95))
    }
}
