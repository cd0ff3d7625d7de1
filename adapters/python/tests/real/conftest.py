import pytest
from kazoo.client import KazooClient
from servers import Relay, zookeeper


@pytest.fixture(scope="session")
def port(tmp_path_factory):
    with zookeeper(tmp_path_factory.mktemp("zookeeper")) as port:
        yield port


@pytest.fixture
def connect(port):
    clients = []

    def connect(hosts=f"127.0.0.1:{port}", **options):
        clients.append(client := KazooClient(hosts, **options))
        client.start(60)
        return client

    yield connect
    for client in clients:
        client.stop()


@pytest.fixture
def direct(connect):
    return connect()


@pytest.fixture
def relay(port, direct):
    relay = Relay(port)
    yield relay
    relay.listener.close()


@pytest.fixture
def relayed(relay, connect):
    client = connect(relay.hosts)
    yield client
    client.stop()


@pytest.fixture
def path(request):
    return f"/{request.node.name}"
