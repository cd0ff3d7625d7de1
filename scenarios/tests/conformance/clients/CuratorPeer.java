import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryNTimes;
import org.apache.curator.x.discovery.ServiceDiscovery;
import org.apache.curator.x.discovery.ServiceDiscoveryBuilder;
import org.apache.curator.x.discovery.ServiceInstance;
import org.apache.curator.x.discovery.UriSpec;

/** A Curator client that obeys one command a line, and answers each with a line. */
public class CuratorPeer {
    public static void main(String[] arguments) throws Exception {
        try (CuratorFramework client = CuratorFrameworkFactory.newClient(arguments[0], new RetryNTimes(5, 200))) {
            client.start();
            InterProcessMutex lock = new InterProcessMutex(client, "/lock");
            ServiceDiscovery<String> discovery =
                    ServiceDiscoveryBuilder.builder(String.class).client(client).basePath("/services").build();
            discovery.start();
            BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String command; (command = commands.readLine()) != null; ) {
                System.out.println(obey(command, client, lock, discovery));
            }
        }
    }

    private static String obey(
            String command, CuratorFramework client, InterProcessMutex lock, ServiceDiscovery<String> discovery)
            throws Exception {
        switch (command) {
            case "try" -> {
                return lock.acquire(0, TimeUnit.SECONDS) ? "held" : "refused";
            }
            case "release" -> lock.release();
            case "increment" -> {
                lock.acquire();
                int count = Integer.parseInt(new String(client.getData().forPath("/count"), StandardCharsets.UTF_8));
                client.setData().forPath("/count", Integer.toString(count + 1).getBytes(StandardCharsets.UTF_8));
                lock.release();
            }
            case "register" -> discovery.registerService(ServiceInstance.<String>builder()
                    .name("billing").id("java").address("10.0.0.2").port(8080).sslPort(8443).payload("blue")
                    .uriSpec(new UriSpec("{scheme}://{address}:{port}")).build());
            case "instances" -> {
                return discovery.queryForInstances("billing").stream()
                        .map(found -> String.format("%s=%s:%d/%s/%b",
                                found.getId(), found.getAddress(), found.getPort(), found.getPayload(), found.isEnabled()))
                        .sorted()
                        .collect(Collectors.joining(" "));
            }
            default -> throw new IllegalArgumentException(command);
        }
        return "done";
    }
}
