"""Real Redis servers: passwords, TLS, outages, Sentinel and cluster mode."""

import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from urllib.parse import quote

import pytest
import trustme
from redis.crc import key_slot

from probes.errors import ClaimLostError, StoreError
from probes.store.audit import verify
from tests.support.processes import eventually, free_port
from tests.support.redis_server import redis_server
from tests.support.trails import a_round, append, gap, store_at

PASSWORD = "p@ss/w#rd:planted"


def works(store, target="chat"):
    with suppress(StoreError):
        claim = store.claim(target, 0.001)
        return claim and store.commit(claim, [a_round(1)], {"a": b"1"}) and store.reserve(target, "day", 1, 999)


def failure(place):
    with store_at(place) as store, pytest.raises(StoreError) as caught:
        store.targets()
    assert "planted" not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_a_password_comes_from_the_url_a_variable_or_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("STORE_PASSWORD", PASSWORD)
    (tmp_path / "password").write_bytes(b"\xef\xbb\xbf" + PASSWORD.encode() + b"\r\n")
    with redis_server("user app on >app-planted ~sidecanary:* +@all -@dangerous", password=PASSWORD) as server:
        places = [
            server.url.replace("//", f"//:{quote(PASSWORD, safe='')}@"),
            server.url.replace("//", "//app:app-planted@") + "/3",
            {"url": server.url, "password_env": "STORE_PASSWORD"},
            {"url": server.url, "password_file": tmp_path / "password"},
        ]
        for place in places:
            with store_at(place) as store:
                assert eventually(lambda: works(store))
        assert "password is missing or wrong" in failure(server.url)
        assert "password is missing or wrong" in failure(server.url.replace("//", "//:planted@"))
        assert "unset or empty" in failure({"url": server.url, "password_env": "planted"})
        assert "No such file" in failure({"url": server.url, "password_file": tmp_path / "absent"})
    assert "refused" in failure(places[0])


def test_a_server_that_echoes_the_password_leaks_nothing():
    with redis_server('rename-command AUTH ""') as server:
        assert "unknown command" in failure(server.url.replace("//", "//:planted@"))


def test_a_rotated_password_is_picked_up_at_the_next_connection(tmp_path):
    path = tmp_path / "password"
    path.write_text("old\n")
    with redis_server(password="old") as server, store_at({"url": server.url, "password_file": path}) as store:
        append(store, [gap(1)])
        server.send("CONFIG", "SET", "requirepass", "new")
        server.password = "new"
        server.send("CLIENT", "KILL", "TYPE", "normal")
        assert not works(store)
        path.write_text("new\n")
        assert works(store)


def test_tls_checks_the_server_and_shows_a_client_certificate(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own := tmp_path / "server.pem")
    client = authority.issue_cert("client")
    client.cert_chain_pems[0].write_to_path(cert := tmp_path / "cert.pem")
    client.private_key_pem.write_to_path(key := tmp_path / "key.pem")
    lines = "port 0", "tls-port {port}", f"tls-cert-file {own}", f"tls-key-file {own}", f"tls-ca-cert-file {ca}"
    with redis_server(*lines) as server:
        place = {"url": f"rediss://127.0.0.1:{server.port}", "ca_file": ca, "cert_file": cert, "key_file": key}
        with store_at(place) as store:
            assert works(store)
        assert "certificate verify failed" in failure(place | {"ca_file": None})
        assert "mismatch" in failure(place | {"url": f"rediss://localhost:{server.port}"})
        assert "cannot use" in failure(place | {"cert_file": None, "key_file": None})
        assert "absent.pem" in failure(place | {"ca_file": tmp_path / "absent.pem"})


def test_a_write_whose_reply_was_lost_is_made_once():
    with redis_server() as server, store_at({"url": server.url, "timeout": 1}) as store:
        claim = store.claim("chat", 60)
        send = store._link.send

        def pause_at_the_write(*command):
            if command[0] == "EVAL" and "HSET" in command[1]:
                server.pause()
            return send(*command)

        for write in (lambda: store.reserve("chat", "day", 7, 99), lambda: store.commit(claim, [gap(1)], {})):
            store._link.send = pause_at_the_write
            with pytest.raises(StoreError, match="no reply within 1 s"):
                write()
            store._link.send = send
            server.resume()
        eventually(lambda: store.head("chat").number)
        assert (store.spent("chat", "day"), verify(store, "chat").head.number) == (7, 1)


def test_an_outage_needs_no_restart_and_a_fence_stays_safe_when_the_data_is_lost():
    with redis_server() as server, store_at(server.url) as store, store_at(server.url) as other:
        old = store.claim("chat", 60)
        server.stop()
        assert not works(store)
        assert not works(other)
        server.start()
        with pytest.raises(ClaimLostError):
            store.commit(old, [gap(1)], {})
        new = other.claim("chat", 60)
        with pytest.raises(ClaimLostError):
            store.commit(old, [gap(1)], {})
        assert other.commit(new, [gap(2)], {}).number == 1
        assert store.targets() == ["chat"]


def test_a_master_that_became_a_replica_is_let_go():
    """Managed services fail over by pointing the name elsewhere, and leave old connections open."""
    with redis_server() as server, store_at(server.url) as store:
        assert works(store)
        server.send("REPLICAOF", "127.0.0.1", free_port())
        with pytest.raises(StoreError, match="read-only replica"):
            store.reserve("chat", "day", 1, 999)
        eventually(lambda: server.send("INFO")["connected_clients"] == 1)
        server.send("REPLICAOF", "NO", "ONE")
        assert eventually(lambda: works(store))


def test_many_threads_wait_for_a_slow_server():
    with redis_server() as server, store_at({"url": server.url, "timeout": 60}) as store:
        with ThreadPoolExecutor(120) as pool, closing(server.client()) as admin:
            admin.client_pause(60_000, all=False)
            reserved = [pool.submit(store.reserve, "chat", "day", 1, 999) for _ in range(120)]
            eventually(lambda: admin.info()["blocked_clients"] == 120 or any(each.done() for each in reserved))
            admin.client_unpause()
        assert [each.result() for each in reserved] == [True] * 120


def test_a_cluster_whose_nodes_all_moved_is_found_by_its_url():
    lines = "cluster-enabled yes", f"cluster-port {free_port()}", "bind 127.0.0.1 127.0.0.2"
    with redis_server(*lines, "cluster-announce-ip 127.0.0.2") as node, store_at(node.url) as store:
        node.send("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        eventually(lambda: works(store))
        node.send("CONFIG", "SET", "bind", "127.0.0.1", "cluster-announce-ip", "127.0.0.1")
        node.send("CLIENT", "KILL", "TYPE", "normal")
        assert eventually(lambda: works(store))


def test_each_target_lives_in_one_slot(redis):
    with store_at(redis.url) as store:
        assert works(store)
    keys = redis.send("KEYS", "*chat*")
    assert len(keys) == 7
    assert len({key_slot(key) for key in keys}) == 1


def test_sentinel_finds_the_new_master_after_a_crash(monkeypatch):
    monkeypatch.setenv("DATA", "data-planted")
    monkeypatch.setenv("WATCH", "watch-planted")
    with ExitStack() as stack:
        lines = "masterauth data-planted", "repl-diskless-sync-delay 0"
        master = stack.enter_context(redis_server(*lines, password="data-planted"))
        replica = stack.enter_context(
            redis_server(*lines, f"replicaof 127.0.0.1 {master.port}", password="data-planted")
        )
        eventually(lambda: replica.send("INFO")["master_link_status"] == "up")
        watching = [f"monitor main 127.0.0.1 {master.port} 1", "auth-pass main data-planted"]
        watching += ["down-after-milliseconds main 2000", "failover-timeout main 2000"]
        sentinel = stack.enter_context(
            redis_server(*(f"sentinel {line}" for line in watching), password="watch-planted", sentinel=True)
        )
        addresses = [f"127.0.0.1:{free_port()}", f"127.0.0.1:{sentinel.port}"]
        sentinels = {"addresses": addresses, "master": "main", "password_env": "WATCH"}
        store = stack.enter_context(store_at({"password_env": "DATA", "sentinel": sentinels}))
        assert "no sentinel" in failure({"sentinel": sentinels | {"master": "other"}})
        assert "sentinel's password" in failure({"sentinel": sentinels | {"password_env": "DATA"}})
        claim = store.claim("chat", 600)
        store.commit(claim, [gap(1)], {})
        eventually(lambda: replica.send("HLEN", "sidecanary:{default/chat}:records"))
        eventually(lambda: sentinel.send("SENTINEL", "REPLICAS", "main"))
        master.stop()
        eventually(lambda: works(store, "other"), 60)
        assert store.commit(claim, [gap(2)], {}) == verify(store, "chat").head
        assert list(store.entries("chat")) == [gap(1), gap(2)]


def test_a_cluster_is_recognised_and_its_targets_spread_over_nodes():
    with ExitStack() as stack:
        buses = free_port(), free_port()
        lines = "cluster-enabled yes", "cluster-node-timeout 3000"
        nodes = [stack.enter_context(redis_server(*lines, f"cluster-port {bus}", password="pw")) for bus in buses]
        for index, node in enumerate(nodes):
            node.send("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            node.send("CLUSTER", "ADDSLOTSRANGE", index * 8192, index * 8192 + 8191)
        nodes[0].send("CLUSTER", "MEET", "127.0.0.1", nodes[1].port, buses[1])
        eventually(lambda: all(b"cluster_state:ok" in node.send("CLUSTER", "INFO") for node in nodes))
        store = stack.enter_context(store_at(nodes[0].url.replace("//", "//:pw@")))
        targets = [f"target-{index}" for index in range(8)]
        for target in targets:
            assert works(store, target)
            store.prune(eventually(lambda target=target: store.claim(target, 0.001)), 5)
            assert (verify(store, target).pruned, store.read(target, ["a", "b"])) == (1, {"a": b"1"})
        assert store.targets() == targets
        assert "cluster mode" in failure(nodes[0].url.replace("//", "//:pw@") + "/1")
        assert all(node.send("DBSIZE") > 2 for node in nodes)
        nodes[1].stop()
        assert not all(works(store, target) for target in targets)
        nodes[1].start()
        eventually(lambda: all(works(store, target) for target in targets))
