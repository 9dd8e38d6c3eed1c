#include "paddle_lite/tasks/task.h"
#include <algorithm>

namespace paddle_lite {

std::vector<const Task*> AllTasks() {
  std::vector<const Task*> tasks;
  for (const std::string& name : TaskRegistry::Get().Types())
    tasks.push_back(TaskRegistry::Get().Find(name).get());
  return tasks;
}

const Task& TaskOf(const Graph& graph, const Node& loss) {
  static const Task kPlainTask;
  std::vector<const Task*> tasks = AllTasks();
  tasks.insert(tasks.begin(), &kPlainTask);
  return *std::ranges::max(tasks, {}, [&](const Task* task) { return task->ClaimOn(graph, loss); });
}

}  // namespace paddle_lite
