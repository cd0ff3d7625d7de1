package zksim.runtime.hooks;

import static zksim.runtime.hooks.Hook.At.ENTRY;
import static zksim.runtime.hooks.Hook.At.RETURN;
import static zksim.runtime.hooks.Hook.At.VALUE;

import java.io.File;
import zksim.runtime.SimThread;
import zksim.runtime.net.TestingServers;

/** Puts curator-test's {@code TestingServer} and {@code TestingCluster} on the simulated ensemble. */
public final class TestingServerHooks {
    private static final String PACKAGE = "org/apache/curator/test/";
    private static final String SERVER = PACKAGE + "TestingZooKeeperServer";

    private TestingServerHooks() {}

    @Hook(at = RETURN, of = SERVER + ".<init>(L" + PACKAGE + "QuorumConfigBuilder;I)V")
    public static void made(Object server, Object config, int index) {
        TestingServers servers = servers();
        if (servers != null) {
            servers.add(server, index);
        }
    }

    @Hook(at = ENTRY, of = SERVER + ".start")
    public static boolean start(Object server) {
        TestingServers servers = servers();
        if (servers != null) {
            servers.start(server);
        }
        return servers != null;
    }

    @Hook(
            at = ENTRY,
            of = {SERVER + ".stop", SERVER + ".kill"})
    public static boolean stop(Object server) {
        TestingServers servers = servers();
        if (servers != null) {
            servers.stop(server);
        }
        return servers != null;
    }

    @Hook(at = ENTRY, of = SERVER + ".restart")
    public static boolean restart(Object server) {
        TestingServers servers = servers();
        if (servers != null) {
            servers.restart(server);
        }
        return servers != null;
    }

    @Hook(at = ENTRY, of = SERVER + ".close")
    public static boolean close(Object server) {
        TestingServers servers = servers();
        if (servers != null) {
            servers.close(server);
        }
        return servers != null;
    }

    @Hook(at = ENTRY, of = SERVER + ".getLocalPort")
    public static Object port(Object server) {
        TestingServers servers = servers();
        return servers == null ? null : servers.port(server);
    }

    @Hook(at = ENTRY, of = PACKAGE + "InstanceSpec.getRandomPort")
    public static Object freePort() {
        TestingServers servers = servers();
        return servers == null ? null : servers.freePort();
    }

    @Hook(at = RETURN, of = PACKAGE + "DirectoryUtils.createTempDirectory")
    public static File madeFolder(File folder) {
        return madeFile(folder);
    }

    @Hook(at = VALUE, of = "*.createTempDir", in = PACKAGE + "InstanceSpec")
    public static File madeFolderWithGuava(File folder) {
        return madeFile(folder);
    }

    @Hook(at = VALUE, of = "java/io/File.createTempFile", in = PACKAGE + "QuorumConfigBuilder")
    public static File madeFile(File file) {
        TestingServers servers = servers();
        if (servers != null) {
            servers.temporaryFiles.add(file);
        }
        return file;
    }

    private static TestingServers servers() {
        SimThread caller = SimThread.current();
        if (caller != null && caller.process.run.testingServers == null) {
            EscapeHooks.refuse("makes a TestingServer, which needs @Simulated,");
        }
        return caller == null ? null : caller.process.run.testingServers;
    }
}
