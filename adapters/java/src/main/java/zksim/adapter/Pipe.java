package zksim.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Base64;

/** Lines of JSON, from zksim and to it. */
public final class Pipe {
    private static final Gson JSON = new GsonBuilder()
            .serializeNulls()
            .disableHtmlEscaping()
            .registerTypeAdapter(byte[].class, (JsonSerializer<byte[]>) (bytes, type, context) ->
                    new JsonPrimitive(Base64.getEncoder().encodeToString(bytes)))
            .create();

    private final BufferedReader commands;
    private final OutputStream answers;

    public Pipe(InputStream commands, OutputStream answers) {
        this.commands = new BufferedReader(new InputStreamReader(commands, UTF_8));
        this.answers = answers;
    }

    /** Null once zksim has closed the pipe. */
    JsonObject receive() throws IOException {
        String line = commands.readLine();
        return line == null ? null : JsonParser.parseString(line).getAsJsonObject();
    }

    void send(Object answer) throws IOException {
        StringBuilder line = new StringBuilder();
        JSON.toJson(answer, line);
        answers.write(line.append('\n').toString().getBytes(UTF_8));
    }
}
