"""A real S3 server on loopback."""

import logging
import uuid

import pytest
from pyarrow import fs


class Bucket:
    """A new bucket on the S3 server, whose address is always the loopback one."""

    secret = "dummy/Secret"

    def __init__(self, port, backend):
        self.name, self._backend = f"lake-{uuid.uuid4().hex[:8]}", backend
        backend.create_bucket(self.name, "us-east-1")
        where = {"endpoint_override": f"127.0.0.1:{port}", "scheme": "http", "region": "us-east-1"}
        self.options = "&".join(f"{key}={value}" for key, value in where.items())
        self.filesystem = fs.S3FileSystem(access_key="dummyKey", secret_key=self.secret, **where)

    def url(self, path, bucket=None):
        return f"s3://dummyKey:{self.secret}@{bucket or self.name}/{path}?{self.options}"

    def put(self, key, data):
        self._backend.put_object(self.name, key, data)

    def contents(self):
        keys = self._backend.get_bucket(self.name).keys
        return {key: keys[key].value for key in list(keys) if not key.endswith("/")}


@pytest.fixture(scope="session")
def s3_server():
    moto = pytest.importorskip("moto.server")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # For the whole session, since Arrow reads them when it first starts S3.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("no_proxy", "127.0.0.1")
        server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        yield server.get_host_and_port()[1]
        server.stop()


@pytest.fixture
def bucket(s3_server):
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import s3_backends

    return Bucket(s3_server, s3_backends[DEFAULT_ACCOUNT_ID]["aws"])
