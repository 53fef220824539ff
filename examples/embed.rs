//! Compiles a kernel, calls it, and replaces it while its handle and its variables live on.

use gantry::{Engine, Error, Source};

const KERNEL: &str = r#"
struct Particle { float height, speed; };
int frames;

void step(struct Particle *particles, int count, float dt) {
    frames++;
    #pragma omp parallel for
    for (int i = 0; i < count; i++) {
        particles[i].speed -= 9.8f * dt;
        particles[i].height += particles[i].speed * dt;
    }
}
"#;

gantry::c_struct! {
    #[derive(Clone, Copy)]
    struct Particle { height: f32, speed: f32 }
}

fn main() -> Result<(), Error> {
    let mut particles = [Particle { height: 100.0, speed: 0.0 }; 1000];
    let (start, count) = (particles.as_mut_ptr(), particles.len() as i32);
    let engine = Engine::builder().optimization_level(2).build();

    // SAFETY: the kernel is ours, and it touches only the particles that it is given.
    unsafe {
        let module = engine.load_text("kernel.c", KERNEL)?;
        let step = module.function::<fn(*mut Particle, i32, f32)>("step")?;
        step.call(start, count, 1.0)?;
        println!("on the Earth: height {:.1}", (*start).height);

        let reload = module.update([Source::text("kernel.c", KERNEL.replace("9.8f", "1.6f"))])?;
        step.call(start, count, 1.0)?;
        println!("on the Moon: height {:.1}, after recompiling {:?}", (*start).height, reload.recompiled);

        // A mistake leaves the old code running.
        if let Err(error) = module.update([Source::text("kernel.c", KERNEL.replace("* dt", "* td"))]) {
            println!("{error}");
        }
        step.call(start, count, 1.0)?;
        println!("{} frames", module.global::<i32>("frames")?.get()?);
    }
    Ok(())
}
