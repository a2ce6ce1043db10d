"""Python runs this before moto. It mends what a proxy in front of moto cannot."""
import sys

from moto.core.responses import BaseResponse

FORBIDDEN = {"socket.connect", "socket.sendto", "subprocess.Popen", "os.system"}
LOOK_UPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}


def stay_offline(event, args):
    """Left alone, moto posts to the HTTP endpoints of subscriptions, and asks Docker to run functions."""
    if event in FORBIDDEN or (event in LOOK_UPS and args[0] != "127.0.0.1"):
        raise PermissionError(f"moto is kept offline: {event}")


def with_own_options(self, *args, start=BaseResponse.__init__, **kwargs):
    """Moto notes on the class whether a call asked for tags or public keys, so calls at once overwrite each other."""
    start(self, *args, **kwargs)
    self.RESPONSE_KEY_PATH_TO_TRANSFORMER = dict(getattr(self, "RESPONSE_KEY_PATH_TO_TRANSFORMER", {}))


sys.addaudithook(stay_offline)
BaseResponse.__init__ = with_own_options
