// Runs requests through the loader that TF Serving uses: loader MODEL REQUEST...
// A request is a directory with a file "signature" and a serialized TensorProto <name>.in for each
// input. Each output is written there as <name>.out, or the failure as "error".
#include <fstream>
#include <iostream>
#include <sstream>

#include "tensorflow/cc/saved_model/loader.h"

std::string ReadFile(const std::string& path) {
  std::stringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

int main(int argc, char** argv) {
  tensorflow::SavedModelBundle model;
  auto status = tensorflow::LoadSavedModel({}, {}, argv[1], {"serve"}, &model);
  if (!status.ok()) {
    std::cerr << status.ToString() << "\n";
    return 1;
  }
  for (int i = 2; i < argc; ++i) {
    const std::string directory = std::string(argv[i]) + "/";
    const auto& signature = model.GetSignatures().at(ReadFile(directory + "signature"));
    std::vector<std::pair<std::string, tensorflow::Tensor>> inputs;
    for (const auto& [name, info] : signature.inputs()) {
      tensorflow::TensorProto proto;
      tensorflow::Tensor tensor;
      if (!proto.ParseFromString(ReadFile(directory + name + ".in")) || !tensor.FromProto(proto)) return 2;
      inputs.emplace_back(info.name(), tensor);
    }
    std::vector<std::string> names, nodes;
    for (const auto& [name, info] : signature.outputs()) {
      names.push_back(name);
      nodes.push_back(info.name());
    }
    std::vector<tensorflow::Tensor> outputs;
    status = model.GetSession()->Run(inputs, nodes, {}, &outputs);
    if (!status.ok()) std::ofstream(directory + "error") << status.ToString();
    for (size_t k = 0; status.ok() && k < outputs.size(); ++k) {
      tensorflow::TensorProto proto;
      outputs[k].AsProtoField(&proto);
      std::ofstream(directory + names[k] + ".out", std::ios::binary) << proto.SerializeAsString();
    }
  }
}
