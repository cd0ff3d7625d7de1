package zksim.curator;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.curator.framework.recipes.nodes.GroupMember;
import org.apache.curator.framework.recipes.nodes.PersistentNode;
import org.apache.curator.framework.recipes.nodes.PersistentTtlNode;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import zksim.Actor;
import zksim.family.Registry;
import zksim.family.TtlNode;

/** Curator's nodes that come back after an expiry. */
final class Members {
    private Members() {}

    static class Node extends Connected implements Registry {
        private PersistentNode node;

        Node(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        @Override
        public void register(String record) throws Exception {
            unregister();
            boolean isProtected = oneIn(2);
            String name = ZKPaths.makePath(path, UUID.randomUUID().toString());
            CreateMode mode = isProtected ? CreateMode.EPHEMERAL_SEQUENTIAL : CreateMode.EPHEMERAL;
            node = new PersistentNode(client, mode, isProtected, name, record.getBytes(UTF_8));
            node.start();
            node.waitForInitialCreate(1, TimeUnit.DAYS);
        }

        @Override
        public void update(String record) throws Exception {
            node.setData(record.getBytes(UTF_8));
        }

        @Override
        public void unregister() throws Exception {
            PersistentNode old = node;
            node = null;
            if (old != null) {
                old.close();
            }
        }

        @Override
        public Collection<String> records() throws Exception {
            List<String> records = new ArrayList<>();
            try {
                for (String child : client.getChildren().forPath(path)) {
                    records.add(new String(client.getData().forPath(ZKPaths.makePath(path, child)), UTF_8));
                }
            } catch (KeeperException.NoNodeException gone) {
                // The parent is a container, and goes with its last child.
            }
            return records;
        }
    }

    /** Only a member has a view, so the others read the tree. */
    static final class Group extends Node {
        private GroupMember member;

        Group(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        @Override
        public void register(String record) {
            unregister();
            member = new GroupMember(client, path, UUID.randomUUID().toString(), record.getBytes(UTF_8));
            member.start();
        }

        /** {@code setThisData} throws until the node is there, and a member cannot wait for that. */
        @Override
        public void update(String record) {
            try {
                member.setThisData(record.getBytes(UTF_8));
            } catch (IllegalStateException notYetCreated) {
                register(record);
            }
        }

        @Override
        public void unregister() {
            if (member != null) {
                member.close();
                member = null;
            }
        }

        @Override
        public Collection<String> records() throws Exception {
            if (member == null) {
                return super.records();
            }
            return member.getCurrentMembers().values().stream()
                    .map(data -> new String(data, UTF_8))
                    .toList();
        }
    }

    static final class Ttl extends Connected implements TtlNode {
        private PersistentTtlNode node;

        Ttl(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        @Override
        public void start(byte[] data, Duration ttl) throws Exception {
            node = new PersistentTtlNode(client, path, ttl.toMillis(), data);
            node.start();
            if (!node.waitForInitialCreate(ttl.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new TimeoutException("the node has not been created");
            }
        }

        @Override
        public void setData(byte[] data) throws Exception {
            node.setData(data);
        }

        @Override
        public void close() {
            try {
                if (node != null) {
                    node.close();
                }
            } finally {
                client.close();
            }
        }
    }
}
