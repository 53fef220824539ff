//! A window of particles whose kernel is edited while it runs: `cargo run --release`, then edit `kernel.c`.

use std::time::{Duration, Instant};

use gantry::Engine;
use minifb::{Key, Window, WindowOptions};

const WIDTH: usize = 720;
const HEIGHT: usize = 360;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/kernel.c").to_owned());
    let engine = Engine::builder().optimization_level(2).deadline(Duration::from_secs(1)).build();
    // SAFETY: the person who edits the kernel is the one who runs it.
    let module = unsafe { engine.load_file(&path) }?;
    let frame = module.function::<fn(*mut u32, i32, i32)>("frame")?;
    let mut watcher = module.watch()?;

    let mut window = Window::new("particles", WIDTH, HEIGHT, WindowOptions::default())?;
    window.set_target_fps(60);
    println!("edit {path}");
    let (mut pixels, mut is_broken) = (vec![0; WIDTH * HEIGHT], false);
    while window.is_open() && !window.is_key_down(Key::Escape) {
        if watcher.has_changed() {
            let start = Instant::now();
            // SAFETY: as above.
            match unsafe { module.reload() } {
                Ok(reload) => {
                    println!(
                        "recompiled {:?} and reset {:?} in {:.1?}",
                        reload.recompiled,
                        reload.reset,
                        start.elapsed()
                    );
                    is_broken = false;
                }
                Err(error) => println!("{error}"),
            }
        }
        // SAFETY: as above. After a fault the picture stands still until the next save.
        if !is_broken && let Err(error) = unsafe { frame.call(pixels.as_mut_ptr(), WIDTH as i32, HEIGHT as i32) } {
            println!("{error}");
            is_broken = true;
        }
        window.update_with_buffer(&pixels, WIDTH, HEIGHT)?;
    }
    Ok(())
}
