package findings;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import findings.Relay.Loses;
import java.util.Collections;
import java.util.concurrent.Future;
import org.apache.curator.framework.recipes.barriers.DistributedDoubleBarrier;
import org.apache.zookeeper.KeeperException;
import org.junit.jupiter.api.Test;

/** The findings of {@code docs/findings.md} in the double barrier. */
class BarriersTest extends OnRealZooKeeper {
    @Test
    void aMemberEntersAloneAfterAReconnection() throws Exception {
        relay.trap(GET_CHILDREN, "/barrier", Loses.REQUEST);
        new DistributedDoubleBarrier(relayed, "/barrier", 2).enter();
        assertEquals(1, children("/barrier").size());
    }

    @Test
    void aMemberLeavesWhileAnotherIsInside() throws Exception {
        DistributedDoubleBarrier one = new DistributedDoubleBarrier(direct, "/barrier", 2);
        DistributedDoubleBarrier other = new DistributedDoubleBarrier(relayed, "/barrier", 2);
        Future<?> entered = inBackground(one::enter);
        waitUntil(() -> children("/barrier").size() == 1);
        Thread.sleep(1000);
        other.enter();
        entered.get();
        String lowest = "/barrier/" + Collections.min(children("/barrier"));
        boolean isOneLowest = direct.checkExists().forPath(lowest).getEphemeralOwner() == sessionOf(direct);
        assertTrue((isOneLowest ? other : one).leave(1, SECONDS));
        assertNotNull(direct.checkExists().forPath(lowest));
    }

    /** The delete is the one that a server makes of a container that has been emptied. */
    @Test
    void aCreateFailsIfItsParentIsReapedOnTheWay() {
        relay.trap(CREATE, "/barrier/", Loses.NOTHING);
        relay.trap(CREATE, "/barrier/", Loses.NOTHING, () -> direct.delete().forPath("/barrier"));
        assertThrows(
                KeeperException.NoNodeException.class, new DistributedDoubleBarrier(relayed, "/barrier", 1)::enter);
    }
}
