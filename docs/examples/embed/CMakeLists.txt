cmake_minimum_required(VERSION 3.25)
project(two_cards CXX)

find_package(apevp REQUIRED)
add_executable(two_cards two_cards.cc)
target_link_libraries(two_cards PRIVATE apevp::nic)
