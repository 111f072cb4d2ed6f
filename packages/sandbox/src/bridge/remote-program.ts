import { MAX_REMOVAL_DEPTH } from "./operations.js";

/**
 * `FileOperations` for a runtime with Python 3. It takes one request as JSON in its argument and
 * file contents on stdin, and exits at once, so it leaves its descriptors for the system to close.
 */
export const REMOTE_PROGRAM: string = String.raw`
import errno, json, os, stat, sys

DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
CHUNK = 1 << 20


def failure(code):
    return OSError(code, os.strerror(code))


def names_of(place):
    return [name.encode("utf-8", "replace") for name in place["names"]]


def enter(parent, name):
    try:
        return os.open(name, DIRECTORY, dir_fd=parent)
    except NotADirectoryError:
        if stat.S_ISLNK(os.lstat(name, dir_fd=parent).st_mode):
            raise failure(errno.ELOOP)
        raise


def walk(place, names, mkdir=False):
    directory = enter(None, place["root"].encode())
    for name in names:
        if mkdir:
            try:
                os.mkdir(name, dir_fd=directory)
            except FileExistsError:
                pass
        child = enter(directory, name)
        os.close(directory)
        directory = child
    return directory


def parent_and_name(place, mkdir=False):
    names = names_of(place) or [b"."]
    return walk(place, names[:-1], mkdir), names[-1]


def require_plain_file(info):
    if stat.S_ISLNK(info.st_mode):
        raise failure(errno.ELOOP)
    if stat.S_ISDIR(info.st_mode):
        raise failure(errno.EISDIR)
    if not stat.S_ISREG(info.st_mode):
        raise failure(errno.ENXIO)
    if info.st_nlink > 1:
        raise failure(errno.EMLINK)
    return info


def open_plain_file(place):
    parent, name = parent_and_name(place)
    # Without O_NONBLOCK, opening a FIFO would wait for a writer.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    descriptor = os.open(name, flags, dir_fd=parent)
    info = require_plain_file(os.fstat(descriptor))
    return os.fdopen(descriptor, "rb"), info


def chunks_of(source):
    return iter(lambda: source.read(CHUNK), b"")


def publish(place, chunks, mkdir, exclusive=False, mode=0o666):
    parent, name = parent_and_name(place, mkdir)
    try:
        old = None if exclusive else require_plain_file(os.lstat(name, dir_fd=parent))
    except FileNotFoundError:
        old = None
    draft = ".holdfast-" + os.urandom(12).hex()
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(draft, flags, 0o600 if old else mode, dir_fd=parent)
    try:
        with os.fdopen(descriptor, "wb") as output:
            output.writelines(chunks)
            output.flush()
            if old:
                os.fchmod(descriptor, old.st_mode & 0o777)
                try:
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                except OSError:
                    pass  # Only root may give a file away.
            os.fsync(descriptor)
        move = os.link if exclusive else os.rename
        options = {"follow_symlinks": False} if exclusive else {}
        move(draft, name, src_dir_fd=parent, dst_dir_fd=parent, **options)
    finally:
        try:
            os.unlink(draft, dir_fd=parent)
        except FileNotFoundError:
            pass


def remove_entry(parent, name, recursive, depth=1):
    if not stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
        return os.unlink(name, dir_fd=parent)
    if depth > ${MAX_REMOVAL_DEPTH}:
        raise failure(errno.ERANGE)
    if recursive:
        directory = enter(parent, name)
        for child in os.listdir(directory):
            try:
                remove_entry(directory, child, True, depth + 1)
            except FileNotFoundError:
                pass
        os.close(directory)
    os.rmdir(name, dir_fd=parent)


def text_of(name):
    return os.fsencode(name).decode("utf-8", "replace")


def do_find_link(place):
    directory = walk(place, [])
    names = names_of(place)
    try:
        for depth, name in enumerate(names):
            if stat.S_ISLNK(os.lstat(name, dir_fd=directory).st_mode):
                return {"depth": depth, "target": text_of(os.readlink(name, dir_fd=directory))}
            if depth < len(names) - 1:
                directory = enter(directory, name)
    except (FileNotFoundError, NotADirectoryError):
        pass


def do_read(place, limit):
    source, info = open_plain_file(place)
    if info.st_size > limit:
        raise failure(errno.EFBIG)
    for chunk in chunks_of(source):
        limit -= len(chunk)
        if limit < 0:
            raise failure(errno.EFBIG)
        sys.stdout.buffer.write(chunk)


def do_write(place, size, mkdir, exclusive):
    def whole_input():
        received = 0
        for chunk in chunks_of(sys.stdin.buffer):
            received += len(chunk)
            yield chunk
        # A lost connection looks like the end of the input.
        if received != size:
            raise failure(errno.EPIPE)

    publish(place, whole_input(), mkdir, exclusive)


def do_copy(source, target, mkdir):
    contents, info = open_plain_file(source)
    publish(target, chunks_of(contents), mkdir, mode=info.st_mode & 0o777)


def do_mkdirp(place):
    walk(place, names_of(place), mkdir=True)


def do_remove(place, recursive):
    remove_entry(*parent_and_name(place), recursive)


def do_rename(source, target):
    old_parent, old_name = parent_and_name(source)
    os.lstat(old_name, dir_fd=old_parent)
    new_parent, new_name = parent_and_name(target, mkdir=True)
    os.rename(old_name, new_name, src_dir_fd=old_parent, dst_dir_fd=new_parent)


def do_stat(place):
    parent, name = parent_and_name(place)
    info = os.lstat(name, dir_fd=parent)
    if stat.S_ISLNK(info.st_mode):
        raise failure(errno.ELOOP)
    kinds = {stat.S_IFREG: "file", stat.S_IFDIR: "directory"}
    kind = kinds.get(stat.S_IFMT(info.st_mode), "other")
    return {"type": kind, "size": info.st_size, "mtimeMs": info.st_mtime_ns / 1e6}


def do_list(place):
    return [
        {"name": text_of(entry.name), "isDirectory": entry.is_dir(follow_symlinks=False)}
        for entry in os.scandir(walk(place, names_of(place)))
    ]


request = json.loads(os.fsencode(sys.argv[1]))
operation = request.pop("operation")
try:
    answer = globals()["do_" + operation](**request)
except OSError as error:
    sys.exit("holdfast-errno " + errno.errorcode.get(error.errno, "EIO"))
if operation != "read":
    print(json.dumps(answer))
`;
