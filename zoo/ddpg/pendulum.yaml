# A study of 12 trials at 4,500 steps found nothing better than the defaults at this size.
steps: 8000
net: {hidden: [64, 64]}
