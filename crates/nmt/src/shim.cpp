// The calls to libtorch that tch does not bind.
#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/_fused_adamw.h>

#include <string>

extern "C" void hiero_disable_cudnn_attention() { at::globalContext().setSDPUseCuDNN(false); }

// AdamW in one kernel, which divides the gradient by `divisor` first. Returns null, or an error
// message that lasts until the thread's next call.
extern "C" const char *hiero_fused_adam(const at::Tensor *weights, const at::Tensor *gradient,
                                        const at::Tensor *mean, const at::Tensor *square,
                                        const at::Tensor *step, const at::Tensor *divisor,
                                        double rate, double decay, double beta1, double beta2,
                                        double epsilon) {
  static thread_local std::string message;
  try {
    at::_fused_adamw_({*weights}, {*gradient}, {*mean}, {*square}, {}, {*step}, rate, beta1, beta2,
                      decay, epsilon, /*amsgrad=*/false, /*maximize=*/false, *divisor);
    return nullptr;
  } catch (const std::exception &error) {
    message = error.what();
    return message.c_str();
  }
}
