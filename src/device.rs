//! Joins the midend's device module to its image, and images to one another.

use gantry_image::{Definition, Image, Problem};
use gantry_midend::{Lowered, Message};

/// The unit's device code, if it has any. The host module gets a copy to carry.
pub(crate) fn image(lowered: &mut Lowered) -> Option<Image> {
    let mut image = gantry_backend_ptx::emit(lowered.device.as_ref()?);
    for (entry, Message { file, line, column, text, .. }) in &lowered.host_only_entries {
        let reason = format!("{file}:{line}:{column}: {text}");
        image.symbols[entry.as_u32() as usize].definition = Definition::Obstacle(reason);
    }
    gantry_midend::embed_device_image(&mut lowered.host, image.encode(), gantry_image::SECTION);
    Some(image)
}

/// What linking has found, as the midend would have said it.
pub(crate) fn message(problem: &Problem) -> Message {
    let Problem { text, file, line, column, .. } = problem.clone();
    Message { name: "cannot-link-device-code", text, file, line, column, quotations: Vec::new() }
}
