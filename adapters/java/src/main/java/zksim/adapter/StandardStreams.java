package zksim.adapter;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** Serves the zksim that has started this JVM. */
public final class StandardStreams {
    private StandardStreams() {}

    public static void serve(List<Offer> offers) {
        Pipe pipe = new Pipe(new FileInputStream(FileDescriptor.in), new FileOutputStream(FileDescriptor.out));
        System.setOut(System.err);
        System.setIn(InputStream.nullInputStream());
        int status = 1;
        try {
            new Adapter(offers).serve(pipe);
            status = 0;
        } catch (IOException | RuntimeException error) {
            System.err.println(error);
        } finally {
            Runtime.getRuntime().halt(status);
        }
    }
}
