//! Runs a kernel's teams on the host's rayon pool, so that the process has no second set of threads.

use std::sync::Arc;

use gantry::{Engine, Executor};

struct Rayon(Arc<rayon::ThreadPool>);

impl Executor for Rayon {
    fn threads(&self) -> usize {
        self.0.current_num_threads()
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        self.0.spawn(job);
    }
}

const KERNEL: &str = r#"
int team_size(void) {
    int size = 0;
    #pragma omp parallel reduction(+ : size)
    size++;
    return size;
}
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(4).build()?);
    let engine = Engine::builder().executor(Rayon(pool.clone())).build();
    // SAFETY: the kernel touches only its own variable.
    let team_size = unsafe { engine.load_text("kernel.c", KERNEL) }?.function::<fn() -> i32>("team_size")?;
    // SAFETY: as above.
    let call = || unsafe { team_size.call() };

    println!("with the pool idle, the team has {} threads", call()?);
    // Every thread of the pool leads a team of its own. They find few helpers, and do the work themselves.
    println!("with the pool busy, the teams have {:?}", pool.broadcast(|_| call()));
    Ok(())
}
