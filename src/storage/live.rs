//! Filters that live in a file, which several processes write.

use core::ffi::CStr;

use super::read::{read_header, verify_array};
use super::save::create_unless_there;
use super::{Header, Stored, stored_len};
use crate::array::{Memory, Writable};
use crate::kind::{Layout, with_layout};
use crate::sys::{self, File, Uncancellable};
use crate::{Error, Plan};

/// # Safety
/// Nobody but this library changes the file while the filter lives.
pub unsafe fn open(path: &CStr, wanted: Option<&Plan>) -> Result<Stored<'static, Writable>, Error> {
    let _uncancellable = Uncancellable::begin();
    let can_live = |plan: &Plan| {
        if with_layout!(plan, |L| !L::GROWS) && plan.is_native() { Ok(()) } else { Err(Error::WrongKind) }
    };
    wanted.map(can_live).transpose()?;
    let mut file = match (File::open_live(path), wanted) {
        (Err(sys::NOT_FOUND), Some(plan)) => {
            create_unless_there(path, Header::live(plan).bytes(), stored_len(plan) as u64)?;
            File::open_live(path)
        }
        (opened, _) => opened,
    }?;
    let (plan, header) = read_header(&mut file)?;
    can_live(&plan)?;
    let was_asked_for =
        |wanted: &Plan| wanted.entries == plan.entries && (wanted.error / plan.error - 1.0).abs() < 1e-9;
    if wanted.is_some_and(|wanted| !(wanted.combines_with(&plan) && was_asked_for(wanted))) {
        return Err(Error::Mismatch);
    }
    file.fill_holes()?;
    if !header.is_live() {
        bring_to_life(&mut file, &plan, &header)?;
    }
    let header_len = header.bytes().len();
    // SAFETY: `read_header` saw that the file is long enough, and the caller keeps other writers away from it.
    let memory = unsafe { Memory::of_mapping(file.map(header_len + plan.bytes, true)?, header_len, plan.bytes) };
    Ok((plan, memory))
}

/// Verifies a snapshot, and drops its checksum before any add can spoil it.
fn bring_to_life(file: &mut File, plan: &Plan, header: &Header) -> Result<(), Error> {
    let verified = verify_array(file, plan, header);
    file.seek(0)?;
    // Another process may have done so meanwhile, and begun to add.
    if !read_header(file)?.1.is_live() {
        verified?;
        file.seek(0)?;
        file.write_all(Header::live(plan).bytes())?;
    }
    file.sync()
}
