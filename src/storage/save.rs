//! Saving to a path, so that a crash leaves the old filter or the new one.
//!
//! One descriptor is enough, as a program may have no more to spare. A signal handler may save: nothing here calls
//! `malloc`, and signals wait while this thread holds a lock, so that no handler waits for its own thread.

use core::ffi::CStr;

use super::Encoder;
use super::read::read_header;
use crate::Error;
use crate::kind::Parts;
use crate::sys::{BUSY, Draft, EXISTS, FAULTS, File, NOT_FOUND, SignalsHeld, Target, Uncancellable};

#[cold]
pub fn save(parts: Parts<'_>, path: &CStr) -> Result<(), Error> {
    let contents = &mut Encoder::new(parts)?;
    if File::is_stream(path) {
        let file = File::open_to_write(path, false)?;
        contents.stream(|bytes| file.write_all(bytes))?;
        return file.sync();
    }
    let _uncancellable = Uncancellable::begin();
    // Opening first leaves the permission check to the kernel: a rename would replace a read-only file.
    match File::open_to_write(path, false) {
        // A rename would part the filter from the file's other names, and from its locks.
        Ok(old) if old.has_other_names() || old.is_locked() => return overwrite(old, path, contents),
        Ok(old) => unless_live(old, || Ok(()))?,
        Err(NOT_FOUND) => {}
        Err(error) => return Err(error),
    }
    if replace(path, contents)? { Ok(()) } else { overwrite(File::open_to_write(path, true)?, path, contents) }
}

/// Makes a file of `len` bytes, all zeros after `header`. It appears whole, and never in the place of
/// one that another process has made meanwhile.
#[cold]
pub fn create_unless_there(path: &CStr, header: &[u8], len: u64) -> Result<(), Error> {
    let target = Target::resolve(path)?;
    let create = |named| {
        let mut draft = Draft::create(&target, named)?;
        draft.file.reserve(len)?;
        draft.file.write_all(header)?;
        draft.file.extend_to(len)?;
        draft.file.sync()?;
        draft.publish_as_new().or_else(|error| if error == EXISTS { Ok(()) } else { Err(error) })
    };
    unless_barred(create(false))?.map_or_else(|| create(true), Ok)?;
    target.sync_folder()
}

/// Puts a new file in the old one's place. Returns false, and leaves nothing behind, if something forbids that.
fn replace(path: &CStr, contents: &mut Encoder<'_>) -> Result<bool, Error> {
    let Some(target) = unless_barred(Target::resolve(path))? else { return Ok(false) };
    for named in [false, true] {
        let Some(mut draft) = unless_barred(Draft::create(&target, named))? else { continue };
        // A disk that fails these writes is no place to risk the old file.
        draft.file.reserve(contents.stored_len())?;
        write(&mut draft.file, contents, |_| Ok(()))?;
        draft.file.sync()?;
        // A filter may have been opened live meanwhile. Without a second descriptor that goes unseen.
        let publish = || unless_barred(draft.publish());
        let published = match File::open_to_write(path, false) {
            Ok(old) => unless_live(old, publish),
            Err(_) => publish(),
        };
        if published?.is_some() {
            return target.sync_folder().map(|()| true);
        }
    }
    Ok(false)
}

/// Runs `replace`, unless the file is open live.
fn unless_live<T>(old: File, replace: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let _signals = SignalsHeld::begin();
    old.unless_live(replace)
}

/// Turns a refusal into `None`, since another way to save may still work. A failing disk or memory stays an error.
fn unless_barred<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error == Error::NoMemory || FAULTS.contains(&error) => Err(error),
        _ => Ok(result.ok()),
    }
}

/// The header is blank on disk from before the first byte changes until after the last, so this
/// library and libbloom both refuse a torn file.
fn overwrite(mut file: File, path: &CStr, contents: &mut Encoder<'_>) -> Result<(), Error> {
    let _signals = SignalsHeld::begin();
    file.write_locked(|file, is_certainly_closed| {
        if !is_certainly_closed && is_marked_live(path) {
            return Err(BUSY);
        }
        let old_len = file.len_now()?;
        let written = file.reserve(contents.stored_len()).and_then(|()| write(file, contents, File::sync));
        // After a failure, this gives back the space that was claimed.
        let trimmed = file.set_len(if written.is_ok() { contents.stored_len() } else { old_len });
        written.and(trimmed).and_then(|()| file.sync())
    })
}

/// Writes a blank header, the body and then the real header, with `barrier` between them.
fn write(file: &mut File, contents: &mut Encoder<'_>, barrier: fn(&File) -> Result<(), Error>) -> Result<(), Error> {
    // A disk that cannot sync says so here, while the old file is still whole.
    barrier(file)?;
    let blank = [0; 128].get(..contents.header.bytes().len()).unwrap_or_default();
    file.write_all(blank)?;
    barrier(file)?;
    while !contents.write_array(|piece| file.write_all(piece))? {
        contents.start_again()?;
        file.seek(blank.len() as u64)?;
    }
    barrier(file)?;
    file.seek(0)?;
    file.write_all(contents.header.bytes())
}

/// Whether the header of the file at `path` says that it is live.
fn is_marked_live(path: &CStr) -> bool {
    File::open_regular(path).and_then(|mut file| read_header(&mut file)).is_ok_and(|(_, header)| header.is_live())
}
