// The least of an MCP client over Streamable HTTP. It gives a function that makes requests.
export async function connect(url, given) {
  const headers = { ...given, "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  const post = async (message) => {
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    headers["Mcp-Session-Id"] ??= response.headers.get("mcp-session-id");
    return JSON.parse((await response.text()).match(/\{.*/)?.[0] ?? "{}").result;
  };
  let id = 0;
  const request = (method, params = {}) => post({ id: ++id, method, params });
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } });
  await post({ method: "notifications/initialized" });
  return request;
}
