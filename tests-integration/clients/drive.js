// Reads {command, cwd, calls} on stdin, drives that server with the TypeScript SDK, and prints what it saw.
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const { command, cwd, calls } = await json(process.stdin);
const client = new Client({ name: "planwork-tests", version: "0" });
await client.connect(new StdioClientTransport({ command: command[0], args: command.slice(1), cwd }));
const { tools } = await client.listTools();
const results = [];
for (const [name, args] of calls) results.push(await client.callTool({ name, arguments: args }));
console.log(JSON.stringify({ server: client.getServerVersion().name, tools, results }));
await client.close();
