// A stock LangChain.js agent on a scripted model. It knows nothing of Merehaven.
import { appendFileSync } from "node:fs";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { MemorySaver } from "@langchain/langgraph";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import { z } from "zod";

class Scripted extends BaseChatModel {
  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages: BaseMessage[]) {
    const last = messages.at(-1)!;
    const call = { name: "pay", args: { supplier: "Acme", amount: 80 }, id: "call-1" };
    const message = new AIMessage(last.type === "human" ? { content: "", tool_calls: [call] } : { content: last.text });
    return { generations: [{ text: message.text, message }] };
  }
}

const pay = tool(
  async ({ supplier, amount }) => {
    appendFileSync(process.env.BOOK!, `${supplier} ${amount}\n`);
    return `Paid ${supplier} ${amount}`;
  },
  { name: "pay", description: "Pay a supplier", schema: z.object({ supplier: z.string(), amount: z.number() }) },
);

const parts = { model: new Scripted({}), tools: [pay], middleware: [humanInTheLoopMiddleware({ interruptOn: { pay: true } })] };

export const agent = createAgent({ ...parts, checkpointer: new MemorySaver() });
export const served = createAgent(parts);
