//! Windows, where nobody can delete or replace a file that SQLite has open.

use std::fs::File;
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use super::Identity;

/// Asks for no access to the file, so that it gets in the way of no other handle.
pub fn identity(path: &Path) -> io::Result<Identity> {
    let found = winapi_util::file::information(File::options().access_mode(0).open(path)?)?;
    Ok((found.volume_serial_number(), found.file_index()))
}

/// A new file gets its folder's permissions, as the log and its index do.
pub fn open_or_create(path: &Path) -> io::Result<File> {
    // Here SQLite names the log after the link. A file with two logs would be corrupted.
    if path.is_symlink() {
        return Err(io::Error::other("it is a link: give the path of the file itself"));
    }
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

pub fn read_start(file: &File, buffer: &mut [u8]) -> io::Result<usize> {
    file.seek_read(buffer, 0)
}
