// Written by cotenant install. It passes OpenCode's events to: cotenant hook opencode
import { execFile } from "node:child_process"

// The project and the user may each have this file, and only one copy may act on a directory.
const acting = (globalThis[Symbol.for("cotenant.plugin")] ??= new Map())

// Whatever goes wrong, such as a teammate without cotenant, the answer is neutral.
const ask = (payload) =>
  new Promise((resolve) => {
    const child = execFile("cotenant", ["hook", "opencode"], { timeout: 30000 }, (_, output) => {
      try {
        resolve(JSON.parse(output))
      } catch {
        resolve({})
      }
    })
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload))
  }).catch(() => ({}))

export const Cotenant = async ({ client, directory }) => {
  if ((acting.get(directory) ?? import.meta.url) !== import.meta.url) return {}
  acting.set(directory, import.meta.url)
  const roots = new Map()
  const started = new Set()
  const running = new Map()

  const rootOf = async (id) => {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } }).catch(() => null))?.data?.parentID
      roots.set(id, parent ? await rootOf(parent) : id)
    }
    return roots.get(id)
  }
  const send = async (name, id, fields) => {
    const root = await rootOf(id)
    return ask({ hook_event_name: name, session_id: root, agent_id: root === id ? "" : id, cwd: directory, ...fields })
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n")
      const isSubagent = (await rootOf(sessionID)) !== sessionID
      const answers = []
      if (isSubagent || !started.has(sessionID)) answers.push(await send("start", sessionID, { prompt }))
      if (!isSubagent) answers.push(await send("prompt", sessionID, { prompt }))
      started.add(sessionID)
      const text = answers.flatMap((answer) => answer.context ?? []).join("\n")
      if (text) parts.push({ id: `${parts.at(-1)?.id ?? "prt_"}c`, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (!sessionID) return
      env.COTENANT_OPENCODE_SESSION = await rootOf(sessionID)
      env.COTENANT_OPENCODE_SUBAGENT = sessionID
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args }
      const { deny } = await send("before", sessionID, call)
      if (deny) throw new Error(deny)
      running.set(callID, call)
    },
    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const call = running.get(callID)
      if (!running.delete(callID)) return
      const { context } = await send("after", sessionID, { ...call, tool_response: result.output, exit: result.metadata?.exit })
      if (!context) return
      // An MCP server's result is a list of parts.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context })
      else result.output += `\n${context}`
    },
    event: async ({ event: { type, properties } }) => {
      const part = properties?.part
      if (type === "session.idle") await send("idle", properties.sessionID)
      if (type === "session.compacted") await send("compacted", properties.sessionID)
      if (type === "message.part.updated" && part.state?.status === "error" && running.has(part.callID)) {
        const call = running.get(part.callID)
        running.delete(part.callID)
        await send("failed", part.sessionID, call)
      }
    },
  }
}
