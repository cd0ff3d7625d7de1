package zksim.curator;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.curator.framework.recipes.cache.ChildData;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.curator.framework.recipes.cache.NodeCache;
import org.apache.curator.framework.recipes.cache.PathChildrenCache;
import org.apache.curator.framework.recipes.cache.TreeCache;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException;
import zksim.Actor;
import zksim.family.Cache;
import zksim.family.Config;

/** Curator's caches. */
@SuppressWarnings("deprecation") // The older three are still in wide use.
final class Caches {
    private Caches() {}

    private static Map<String, byte[]> byPath(Stream<ChildData> nodes) {
        Map<String, byte[]> data = new TreeMap<>();
        nodes.forEach(node -> data.put(node.getPath(), Objects.requireNonNullElse(node.getData(), new byte[0])));
        return data;
    }

    /** Half of the clients answer from the cache, and half from its events. */
    static final class Current extends Connected implements Cache {
        private final CuratorCache cache;
        private final Map<String, ChildData> told = new ConcurrentHashMap<>();

        Current(Actor actor, String path) throws InterruptedException {
            super(actor, path);
            cache = CuratorCache.build(client, path);
            cache.listenable()
                    .addListener(CuratorCacheListener.builder()
                            .forCreatesAndChanges((old, node) -> told.put(node.getPath(), node))
                            .forDeletes(old -> told.remove(old.getPath()))
                            .build());
            cache.start();
        }

        @Override
        public Map<String, byte[]> nodes() {
            return byPath(oneIn(2) ? cache.stream() : told.values().stream());
        }
    }

    static final class Tree extends Connected implements Cache {
        private final TreeCache cache;

        Tree(Actor actor, String path) throws Exception {
            super(actor, path);
            cache = new TreeCache(client, path);
            startOrClose(cache::start);
        }

        @Override
        public Map<String, byte[]> nodes() {
            Stream.Builder<ChildData> found = Stream.builder();
            Deque<ChildData> unvisited = new ArrayDeque<>(
                    Stream.ofNullable(cache.getCurrentData(path)).toList());
            while (!unvisited.isEmpty()) {
                found.add(unvisited.element());
                Map<String, ChildData> children =
                        cache.getCurrentChildren(unvisited.remove().getPath());
                unvisited.addAll(children == null ? List.of() : children.values());
            }
            return byPath(found.build());
        }
    }

    static final class Children extends Connected implements Cache {
        private final PathChildrenCache cache;

        Children(Actor actor, String path) throws Exception {
            super(actor, path);
            cache = new PathChildrenCache(client, path, true);
            PathChildrenCache.StartMode mode = oneIn(3)
                    ? PathChildrenCache.StartMode.BUILD_INITIAL_CACHE
                    : oneIn(2)
                            ? PathChildrenCache.StartMode.NORMAL
                            : PathChildrenCache.StartMode.POST_INITIALIZED_EVENT;
            startOrClose(() -> cache.start(mode));
        }

        @Override
        public Map<String, byte[]> nodes() {
            return byPath(cache.getCurrentData().stream());
        }
    }

    /** Plain calls write the settings. */
    static final class Node extends Connected implements Config {
        private List<NodeCache> caches = List.of();

        Node(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        /** Curator's retries would apply a write twice, so these go to the client beneath it. */
        @Override
        public boolean set(String key, byte[] value) throws Exception {
            String node = ZKPaths.makePath(path, key);
            try {
                client.create().creatingParentsIfNeeded().forPath(node);
            } catch (KeeperException.NodeExistsException set) {
                // It is only the node that is wanted.
            }
            try {
                client.getZookeeperClient().getZooKeeper().setData(node, value, -1);
                return true;
            } catch (KeeperException.NoNodeException deleted) {
                return false;
            }
        }

        @Override
        public void delete(String key) throws Exception {
            client.delete().quietly().forPath(ZKPaths.makePath(path, key));
        }

        @Override
        public void subscribe(List<String> keys) throws Exception {
            caches = keys.stream()
                    .map(key -> new NodeCache(client, ZKPaths.makePath(path, key)))
                    .toList();
            for (NodeCache cache : caches) {
                cache.start(oneIn(2));
            }
        }

        @Override
        public Collection<byte[]> values() {
            return caches.stream()
                    .flatMap(cache -> Stream.ofNullable(cache.getCurrentData()))
                    .map(ChildData::getData)
                    .filter(data -> data.length > 0)
                    .toList();
        }

        @Override
        public void close() {
            client.close();
        }
    }
}
