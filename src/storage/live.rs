//! Filters that live in a file, which several processes write. The first to open the file verifies it and marks
//! it as live, and the last to close it gives it a checksum again.

use core::ffi::CStr;

use super::read::{checksum_of, read_header, verify};
use super::save::create_unless_there;
use super::{Header, Stored, stored_len};
use crate::array::{Memory, Writable};
use crate::kind::{Layout, with_layout};
use crate::sys::{self, Closing, File, SignalsHeld, Uncancellable};
use crate::{Error, Plan};

/// # Safety
/// Nobody but this library changes the file while the filter lives.
pub unsafe fn open(path: &CStr, wanted: Option<&Plan>, checksums: bool) -> Result<Stored<'static, Writable>, Error> {
    let _uncancellable = Uncancellable::begin();
    let can_live = |plan: &Plan| {
        if with_layout!(plan, |L| !L::GROWS) && plan.is_native() { Ok(()) } else { Err(Error::WrongKind) }
    };
    wanted.map(can_live).transpose()?;
    let closing =
        checksums.then(|| sys::absolute(path)).transpose()?.map(|path| Closing { path, then: seal_if_closed });
    let mut is_new = false;
    let mut file = match (File::open_live(path), wanted) {
        (Err(sys::NOT_FOUND), Some(plan)) => {
            create_unless_there(path, Header::of(plan).brought_to_life().bytes(), stored_len(plan) as u64)?;
            is_new = true;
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
    let verified = if header.is_live() { is_new } else { bring_to_life(&mut file, &plan, &header, checksums)? };
    let header_len = header.bytes().len();
    // SAFETY: `read_header` saw that the file is long enough, and the caller keeps other writers away from it.
    let memory =
        unsafe { Memory::of_mapping(file.map(header_len + plan.bytes, true, closing)?, header_len, plan.bytes) };
    Ok((plan, memory.with_verified(verified)))
}

/// Verifies a sealed file, and drops its checksum before any add can spoil it. Returns whether the checksum agreed.
fn bring_to_life(file: &mut File, plan: &Plan, header: &Header, checksums: bool) -> Result<bool, Error> {
    // A map that is only starting gives way within a few pauses.
    if (0..50).all(|_| file.has_verified_view().then(sys::pause).is_some()) {
        return Err(sys::BUSY);
    }
    let verified =
        checksums.then(|| checksum_of(file, plan, header).and_then(|checksum| verify(header, checksum, file)));
    file.seek(0)?;
    // Another process may have done so meanwhile, and begun to add.
    if !read_header(file)?.1.is_live() {
        verified.transpose()?;
        file.seek(0)?;
        file.write_all(header.brought_to_life().bytes())?;
    }
    file.sync().map(|()| verified == Some(Ok(())))
}

/// Opens the file anew, since a forked child may still share the old open file and its lock. After a failure
/// the file stays live, as it does after a crash, and has all its keys.
fn seal_if_closed(path: &CStr) {
    let _signals = SignalsHeld::begin();
    let seal = |file: &mut File| {
        file.len_now()?;
        let (plan, mut header) = read_header(file)?;
        if header.is_live() {
            header.set_seal(checksum_of(file, &plan, &header)?);
            // The seal must not reach the disk before the keys do.
            file.sync()?;
            file.seek(0)?;
            file.write_all(header.bytes())?;
        }
        Ok(())
    };
    let _ = File::open_to_update(path).and_then(|mut file| file.if_closed(seal));
}
