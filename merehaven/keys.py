"""Where the log's signing key is kept, and `merehaven key`. It never enters the database."""

import fcntl
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reviews.audit.log.notes import PRIVATE, BadNote, Keyring, PublicKey, SigningKey
from reviews.core.textfiles import read_text
from reviews.domain.errors import Invalid

from . import environment
from .arguments import Parser
from .home import Home, replace, write_once

SETTING = "MEREHAVEN_LOG_KEY"


@dataclass(frozen=True)
class Keys:
    """The private key, then the public halves of retired keys: from the setting, or else from the home."""

    home: Home

    @classmethod
    def checked(cls, home: Home) -> "Keys":
        keys = cls(home)
        if environment.text(SETTING):
            keys.load()
        return keys

    @property
    def file(self) -> Path:
        return self.home.path / "log.key"

    def load(self) -> Keyring:
        """Read the keys afresh, so that running processes follow a rotation."""
        source, signer, public = self._read()
        if signer is None:
            raise Invalid(f"{source} must start with a private key. “merehaven key --rotate” makes one.")
        return Keyring(signer, tuple(public))

    def rotate(self) -> Keyring:
        """Make a new key for the same log, and save it unless the keys come from the setting."""
        with self.home.open_lock("key") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _, signer, public = self._read()
            retired = [signer.public, *public] if signer else public
            keyring = Keyring(SigningKey.generate(retired[0].name), tuple(retired))
            if not environment.text(SETTING):
                with self.home.explaining():
                    replace(self.file, _as_file(keyring))
        return keyring

    def adopt(self, keyring: Keyring) -> None:
        """Take a backup's keys, unless the home has later ones for the same log. Another log's are kept beside them."""
        if self.file.exists():
            with suppress(Invalid):
                if keyring.signer.public in self.load().public:
                    return
            self.file.rename(self.file.with_name(f"log-before-restore-{secrets.token_hex(4)}.key"))
        write_once(self.file, _as_file(keyring))

    def _read(self) -> tuple[str, SigningKey | None, list[PublicKey]]:
        source = SETTING
        words = environment.words(SETTING)
        if not words:
            self.home.create()
            with self.home.explaining():
                if not self.file.exists():
                    write_once(self.file, _as_file(Keyring(SigningKey.generate(f"merehaven/{secrets.token_hex(8)}"))))
            source = str(self.file)
            words = read_text(self.file).split() or [""]
        try:
            signer = SigningKey.parse(words.pop(0)) if words[0].startswith(PRIVATE) else None
            return source, signer, [PublicKey.parse(word) for word in words]
        except BadNote as fault:
            raise Invalid(f"A key in {source} {fault}.") from None


def _as_file(keyring: Keyring) -> bytes:
    return "".join(f"{line}\n" for line in keyring.reveal()).encode()


def run(arguments: Sequence[str]) -> None:
    parser = Parser("key", "Print the log’s public key, followed by any that it has retired.")
    parser.add_argument("--rotate", action="store_true", help="first replace the signing key; old heads still verify")
    parser.add_argument("--private", action="store_true", help=f"print the secret value for {SETTING} instead")
    options = parser.parse_args(arguments)
    if options.rotate and not options.private and environment.text(SETTING):
        raise Invalid(f"The key comes from {SETTING}. Add --private to print its next value, then set that everywhere.")
    keys = Keys(Home.find())
    keyring = keys.rotate() if options.rotate else keys.load()
    print(",".join(keyring.reveal()) if options.private else "\n".join(map(str, keyring.public)))
